gt_module(gt_preflight . gt_board gt_kernels gt_alignment_run)
