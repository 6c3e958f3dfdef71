/* Processes, each with threads, append to the files tree/0, tree/1... and are killed: killed_writers SEED FILES SIZE
 * Each file starts as SIZE bytes, of which byte i is i % 251. Every append that reported success must be there once. */
#include "check.h"
#include <stdatomic.h>

#define PROCESSES 3
#define THREADS 2
#define WRITERS (PROCESSES * THREADS)

static int files, size;
/* For each writer, how many files it has appended to. They all go in one order, so as to meet at each first copy. */
static atomic_int *done;

static const char *name_of(int file, char *name) { return sprintf(name, "tree/%d", file), name; }

static void *append_to_each(void *number) {
    char name[32], writer = (long)number;
    for (int file = 0; file < files; file++) {
        int fd = open(name_of(file, name), O_WRONLY | O_APPEND | (writer % 2 ? O_CREAT : 0), 0644);
        CHECK(write(fd, &writer, 1) == 1);
        done[(int)writer] = file + 1;
        CHECK(close(fd) == 0);
    }
    return NULL;
}

static pid_t start(long process) {
    pthread_t threads[THREADS];
    pid_t child = fork();
    CHECK(child >= 0);
    if (child > 0) return child;
    for (long i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, append_to_each, (void *)(process * THREADS + i)));
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    _exit(0);
}

static void check_file(int file) {
    char name[32];
    unsigned char *bytes = malloc(size + 2 * WRITERS);
    int fd = open(name_of(file, name), O_RDONLY), length = read(fd, bytes, size + 2 * WRITERS), seen[256] = {0};
    CHECK(length >= size && close(fd) == 0);
    for (int i = 0; i < size; i++) CHECK(bytes[i] == i % 251);
    for (int i = size; i < length; i++) CHECK(bytes[i] < WRITERS && !seen[bytes[i]]++);
    /* A writer may have been killed between its write and saying so. */
    for (int writer = 0; writer < WRITERS; writer++) CHECK(file == done[writer] || seen[writer] == (file < done[writer]));
    free(bytes);
}

static int count_names(void) {
    int count = 0;
    DIR *folder = opendir("tree");
    while (readdir(folder)) count++;
    return closedir(folder), count - 2;
}

int main(int count, char **arguments) {
    pid_t children[PROCESSES];
    int seed = atoi(arguments[1]), victims = seed % (PROCESSES + 1), names = count_names(), status;
    srandom(seed), files = atoi(arguments[2]), size = atoi(arguments[3]);
    done = mmap(NULL, WRITERS * sizeof *done, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < PROCESSES; i++) children[i] = start(i);
    for (int i = 0; i < PROCESSES; i++) {
        int goal = i < victims ? random() % files : files;
        while (done[i * THREADS] < goal && waitpid(children[i], &status, WNOHANG) == 0) CHECK(count_names() == names);
        if (i < victims) usleep(random() % 2000), kill(children[i], SIGKILL);
    }
    while (wait(&status) > 0) CHECK(status == 0 || status == SIGKILL);
    for (int writer = victims * THREADS; writer < WRITERS; writer++) CHECK(done[writer] == files);
    for (int file = 0; file < files; file++) check_file(file);
    CHECK(count_names() == names);
}
