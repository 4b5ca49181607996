gt_program(opcheck gt_causes gt_kernels)
