/* The store at which the ranks of a job meet: its names, and who is connected to it. */
#ifndef GT_DECODE_STORE_H
#define GT_DECODE_STORE_H
#include "inspector/decode/look.h"

/* Each of these makes the process a member of the store's cluster. */
void gt_store_decode_server(const struct gt_look *look, const char *host, int port);
void gt_store_decode_file(const struct gt_look *look, const char *path);

#endif
