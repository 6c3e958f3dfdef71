#include "check.h"

static void *keep_reading(void *stream) {
    static char buffer[BIG_SIZE];
    int fd = stream ? -1 : open(BIG, O_RDONLY);
    for (;;) stream ? (rewind(stream), fread(buffer, 1, sizeof buffer, stream)) : (size_t)pread(fd, buffer, 1, 0);
    return NULL;
}

int main(void) {
    FILE *streams[] = {NULL, fopen(BIG, "r")};
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, NULL, keep_reading, streams[i]) == 0 && usleep(10000) == 0);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    }
    CHECK(fclose(streams[1]) == 0);
}
