/* Where a step's Recv nodes meet the tensors of its peer, whichever comes first. */
#ifndef EX_RENDEZVOUS_H
#define EX_RENDEZVOUS_H
#include "runtime/executor/graph.h"

/** @p fd is the connection to the peer, and is borrowed. NULL if out of memory. */
struct ex_rendezvous *ex_rendezvous_new(const struct ex_graph *graph, int fd);
void ex_rendezvous_free(struct ex_rendezvous *rendezvous);

/** False if the graph has no Recv on @p channel, or that already has its tensor. */
bool ex_rendezvous_deliver(struct ex_rendezvous *rendezvous, const char *channel,
			   const struct ex_tensor *tensor);

/** The peer will send no more, so a Recv that has no tensor fails. */
void ex_rendezvous_close(struct ex_rendezvous *rendezvous);

#endif
