gt_guest_library(graphtop-agent agent.c facts.c xla.c)
