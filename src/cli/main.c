#include <stdio.h>

int main(void) {
    puts("fewcast " FEWCAST_VERSION);
    return 0;
}
