graphtop(1)
