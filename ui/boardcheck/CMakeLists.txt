gt_program(boardcheck gt_preflight)
