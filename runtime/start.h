/* The library starts at its first use, and again at its first use in a child of fork(). */
#ifndef GT_RT_START_H
#define GT_RT_START_H
#include <stdbool.h>

/** Create the slots and the server, unless that has been tried. False if the library is off. */
bool gt_slots_start(void);

#endif
