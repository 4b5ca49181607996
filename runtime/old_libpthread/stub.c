/*
 * Stands in for an old libpthread.so.0 while the shared libraries are linked, and is never loaded.
 * Before 2.30, glibc refuses a symbol that is not in the very file that it was linked from.
 */
#define STUB(name)                                                                                 \
	void stub_##name(void) __asm__(#name);                                                     \
	void stub_##name(void)                                                                     \
	{                                                                                          \
	}

STUB(pthread_create)
STUB(pthread_detach)
STUB(pthread_key_create)
STUB(pthread_setspecific)
STUB(pthread_sigmask)
