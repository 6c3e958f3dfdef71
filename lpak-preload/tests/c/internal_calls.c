/* Functions that open and list files inside glibc, where no hook of open or stat sees them. */
#include "check.h"
#include <fts.h>
#include <ftw.h>
#include <glob.h>

static int files;

static int count(const char *path, const struct stat *status, int kind, struct FTW *position) {
    files += kind == FTW_F && S_ISREG(status->st_mode) && access(path + position->base, R_OK) == 0;
    return 0;
}

int main(void) {
    CHECK(has_line(fopen(HELLO, "r"), HELLO_TEXT));
    CHECK(has_line(freopen(HELLO, "r", stdin), HELLO_TEXT) && fileno(stdin) == 0);

    struct dirent **entries;
    CHECK(scandir("assets/sub", &entries, NULL, alphasort) == 4);
    CHECK(!strcmp(entries[2]->d_name, "big.bin") && entries[3]->d_type == DT_DIR);

    glob_t matches;
    CHECK(glob("assets/*/d*", GLOB_MARK, NULL, &matches) == 0 && matches.gl_pathc == 1);
    CHECK(!strcmp(matches.gl_pathv[0], "assets/sub/deep/"));

    CHECK(nftw("assets/sub", count, 4, FTW_CHDIR) == 0 && files == 2);

    FTS *walk = fts_open((char *[]){"assets/sub", NULL}, FTS_PHYSICAL, NULL);
    for (FTSENT *entry; (entry = fts_read(walk));) files += entry->fts_info == FTS_F && !access(entry->fts_accpath, R_OK);
    CHECK(fts_close(walk) == 0 && files == 4);

    CHECK(ends_with(realpath("assets/sub/deep/../../hello.txt", NULL), "/" HELLO));
    CHECK(!realpath("assets/sub/none/..", NULL) && errno == ENOENT);
}
