/* A library whose constructor runs before the shim's, and whose malloc opens a file, as jemalloc's does. */
#include "check.h"

extern void *__libc_malloc(size_t);
int early_reads;
long allocations;

void *malloc(size_t size) {
    if (!allocations++) close(open("/proc/sys/vm/overcommit_memory", O_RDONLY));
    return __libc_malloc(size);
}

__attribute__((constructor)) static void before_the_shim(void) {
    CHECK(!dlsym(RTLD_DEFAULT, "no such symbol") && strstr(dlerror(), "no such symbol"));
    early_reads = is_hello(open(HELLO, O_RDONLY));
}
