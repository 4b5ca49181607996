gt_program(opcheck gt_preflight)
