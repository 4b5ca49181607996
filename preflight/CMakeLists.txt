gt_module(gt_preflight . gt_board gt_kernels_tensorflow gt_alignment_run)
