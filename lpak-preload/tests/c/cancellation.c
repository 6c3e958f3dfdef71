#include "check.h"

static void *keep_reading(void *stream) {
    static char buffer[BIG_SIZE];
    int fd = stream ? -1 : open(BIG, O_RDONLY);
    for (;;) stream ? (rewind(stream), fread(buffer, 1, sizeof buffer, stream)) : (size_t)pread(fd, buffer, 1, 0);
    return NULL;
}

/* Whether or not the call is a cancellation point, the thread ends, and the process does not. */
static void *call_while_cancelled(void *which) {
    struct stat status;
    int fd = *(int *)which > 0 ? open(BIG, O_RDONLY) : -1;
    pthread_cancel(pthread_self());
    switch (*(int *)which) {
    case 0: open(BIG, O_RDONLY); break;
    case 1: dup(fd); break;
    case 2: fopen("assets/zipped.txt", "r"); break;
    case 3: closedir(opendir("assets/sub")); break;
    case 4: stat("assets/none/x", &status); break;
    case 5: mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0); break;
    case 6: open("assets/sub", O_RDONLY); break;
    }
    pthread_testcancel();
    return NULL;
}

int main(void) {
    for (int which = 0; which < 7; which++) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, NULL, call_while_cancelled, &which) == 0);
        CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    }
    FILE *streams[] = {NULL, fopen(BIG, "r")};
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, NULL, keep_reading, streams[i]) == 0 && usleep(10000) == 0);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    }
    CHECK(fclose(streams[1]) == 0);
}
