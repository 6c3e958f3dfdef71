/* Prints its own VERSION, that of its library, and that of its assets. With an argument, it waits for a line first, and
 * then has a child print the last again. With LIBRARY, it is that library. */
#include <stdio.h>
#include <stdlib.h>
#ifdef LINKED
#include <lpak.h>
#define fopen lpak_fopen
#endif

#ifdef LIBRARY
int library_version(void) { return VERSION; }
#else
int library_version(void);

int main(int count, char **words) {
    FILE *file = fopen("assets/version", "r");
    printf("%d%d%c\n", VERSION, library_version(), file ? fgetc(file) : '-');
    fflush(stdout);
    return count > 1 && words[1] && (getchar() < 0 || system("cat assets/version"));
}
#endif
