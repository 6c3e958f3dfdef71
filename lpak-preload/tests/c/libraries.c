/* Libraries that need one another, wherever each is kept. */
#include "check.h"

#if defined(LEAF)
int from_parent(void) __attribute__((weak));
int LEAF(void) { return from_parent ? from_parent() : 1; }
#elif defined(NEEDS)
int NEEDS(void);
static char beside[PATH_MAX];

__attribute__((constructor)) static void find_own_folder(void) {
    Dl_info info;
    CHECK(dladdr(find_own_folder, &info) && snprintf(beside, sizeof beside, "%s", info.dli_fname) > 0);
    CHECK(strcpy(strrchr(beside, '/'), "/../" HELLO) && is_hello(open(beside, O_RDONLY)));
}

int from_parent(void) { return 7; }
int answer(void) { return is_hello(open(beside, O_RDONLY)) * NEEDS(); }
int loads(const char *name) { return dlopen(name, RTLD_NOW) != NULL; }
#else
static void *load(void *name) {
    void *library = dlopen(name, RTLD_NOW);
    CHECK(library || !puts(dlerror()));
    return library;
}

static int call(void *library, const char *function, const char *name) {
    return ((int (*)(const char *))dlsym(library, function))(name);
}

int main(void) {
    for (int round = 0; round < 30; round++) {
        pthread_t thread;
        void *theirs;
        CHECK(pthread_create(&thread, NULL, load, "lib/needs_packed.so") == 0);
        void *ours = load("lib/needs_packed.so");
        CHECK(pthread_join(thread, &theirs) == 0 && ours == theirs && call(ours, "answer", 0) == 7);
        void *needed = load("lib/libpacked.so");
        CHECK(dlsym(needed, "packed") == dlsym(ours, "packed") && !dlclose(needed) && !dlclose(ours) && !dlclose(theirs));
    }
    CHECK(call(load("lib/needs_real.so"), "answer", 0) == 7 && call(load("lib/real_needs.so"), "answer", 0) == 7);
    CHECK(call(load("lib/needs_real.so"), "loads", "libreal_later.so"));
    CHECK(dlsym(load("libby_runpath.so"), "by_runpath"));
}
#endif
