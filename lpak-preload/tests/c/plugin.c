#include "check.h"

#if defined(BASE)
int base(void) { return 40; }
#elif defined(PLUGIN)
int base(void);
int answer(void) { return base() + PLUGIN; }
#else
static int answer_of(void *library) {
    CHECK(library || !puts(dlerror()));
    return ((int (*)(void))dlsym(library, "answer"))();
}

int main(void) {
    void *two = dlopen("lib/two.so", RTLD_NOW);
    CHECK(answer_of(two) == 42 && answer_of(dlopen("./lib/three.so", RTLD_LAZY)) == 43 && dlopen("lib/two.so", RTLD_NOW) == two);
    Dl_info info;
    CHECK(dladdr(dlsym(two, "answer"), &info) && ends_with(info.dli_fname, "lib/two.so"));
    CHECK(!dlopen("lib/none.so", RTLD_NOW) && strstr(dlerror(), "none.so") && dlopen("libm.so.6", RTLD_NOW));
}
#endif
