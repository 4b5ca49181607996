#include "runtime/executor/pool.h"

#include <pthread.h>
#include <stdlib.h>

struct ex_pool {
	const char *name;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct ex_job *first, *last;
	bool closing;
	unsigned thread_count;
	pthread_t threads[];
};

// NULL once the pool is closing and has no work left.
static struct ex_job *next_job(struct ex_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	while (!pool->first && !pool->closing) {
		gt_rt_thread_wait(GT_RT_WAIT_WORK);
		pthread_cond_wait(&pool->changed, &pool->lock);
		gt_rt_thread_wait(GT_RT_WAIT_NONE);
	}
	struct ex_job *job = pool->first;
	if (job)
		pool->first = job->next;
	pthread_mutex_unlock(&pool->lock);
	return job;
}

static void *run_jobs(void *data)
{
	struct ex_pool *pool = data;
	gt_rt_thread_role(GT_RT_ROLE_POOL, pool->name);
	for (struct ex_job *job = next_job(pool); job; job = next_job(pool))
		job->run(job->data);
	return NULL;
}

struct ex_pool *ex_pool_new(const char *name, unsigned thread_count, struct ex_error *error)
{
	struct ex_pool *pool = calloc(1, sizeof *pool + thread_count * sizeof *pool->threads);
	if (pool) {
		pool->name = name;
		pthread_mutex_init(&pool->lock, NULL);
		pthread_cond_init(&pool->changed, NULL);
		while (pool->thread_count < thread_count &&
		       pthread_create(&pool->threads[pool->thread_count], NULL, run_jobs, pool) ==
			       0)
			pool->thread_count++;
		if (thread_count > 0 && pool->thread_count == thread_count)
			return pool;
	}
	ex_pool_free(pool);
	(void)ex_fail(error, "cannot start a pool of %u threads", thread_count);
	return NULL;
}

void ex_pool_free(struct ex_pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned i = 0; i < pool->thread_count; i++)
		pthread_join(pool->threads[i], NULL);
	pthread_cond_destroy(&pool->changed);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

void ex_pool_submit(struct ex_pool *pool, struct ex_job *job)
{
	job->next = NULL;
	pthread_mutex_lock(&pool->lock);
	if (pool->first)
		pool->last->next = job;
	else
		pool->first = job;
	pool->last = job;
	pthread_cond_signal(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
}
