#include "check.h"

static void *use_files(void *unused) {
    struct dirent **entries;
    CHECK(is_hello(dup(open(HELLO, O_RDONLY))) && has_line(fopen(HELLO, "r"), HELLO_TEXT));
    CHECK(holds(open("assets/zipped.txt", O_RDONLY), "from a zip\n") && holds(open("assets/loose.txt", O_RDONLY), "from a folder\n"));
    CHECK(scandir("assets", &entries, NULL, alphasort) > 2 && realpath("assets/sub/../hello.txt", NULL));
    CHECK(chdir("assets/sub") == 0 && system("test -f big.bin") == 0);
    pid_t child = vfork();
    if (child == 0) _exit(execl("../run.sh", "run.sh", "big.bin", NULL));
    CHECK(succeeds(child));
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    size_t size = PTHREAD_STACK_MIN > 64 << 10 ? PTHREAD_STACK_MIN : 64 << 10;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, size));
    CHECK(!pthread_create(&thread, &attributes, use_files, NULL) && !pthread_join(thread, NULL));
}
