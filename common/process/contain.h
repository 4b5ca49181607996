/* Surviving a library that may read out of bounds or divide badly when its input is damaged. */
#ifndef GT_PROCESS_CONTAIN_H
#define GT_PROCESS_CONTAIN_H
#include <stdbool.h>

/**
 * Call @p function, and return false if SIGSEGV, SIGBUS or SIGFPE cut it short. It must hold no
 * lock and own no memory where that may happen. Any other such signal has its usual effect.
 */
bool gt_contain_faults(void (*function)(void *data), void *data);

#endif
