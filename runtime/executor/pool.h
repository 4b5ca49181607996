/* A fixed number of threads that run jobs in the order of their arrival. */
#ifndef EX_POOL_H
#define EX_POOL_H
#include "runtime/executor/base.h"

/**
 * A job is embedded in the object to be run, so submitting it allocates nothing and cannot fail.
 */
struct ex_job {
	void (*run)(void *data);
	void *data;
	struct ex_job *next;
};

/** @p name is borrowed. */
struct ex_pool *ex_pool_new(const char *name, unsigned thread_count, struct ex_error *error);

/** Runs the jobs that are left, then joins the threads. */
void ex_pool_free(struct ex_pool *pool);

/** Thread-safe. @p job may be submitted again once it has begun to run. */
void ex_pool_submit(struct ex_pool *pool, struct ex_job *job);

#endif
