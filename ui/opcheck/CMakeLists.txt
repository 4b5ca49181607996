gt_program(opcheck gt_preflight gt_imports)
