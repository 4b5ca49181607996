gt_module(gt_loader loader gt_host)
gt_module(gt_causes causes gt_loader)
