/* Prints assets/a, through liblpak or, with PLAIN, through libc alone. */
#ifdef PLAIN
#include <stdio.h>
#define lpak_fopen fopen
#else
#include <lpak.h>
#endif

int main(void) {
    char line[80];
    FILE *file = lpak_fopen("assets/a", "r");
    return !file || !fgets(line, sizeof line, file) || fputs(line, stdout) < 0;
}
