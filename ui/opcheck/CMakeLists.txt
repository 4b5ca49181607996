gt_program(opcheck gt_causes)
