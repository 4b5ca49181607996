gt_module(gt_preflight . gt_board gt_kernels_formats gt_alignment_run)
