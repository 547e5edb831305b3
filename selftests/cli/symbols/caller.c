/* Calls the C library through the PLT, and the vDSO from a child process. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct timespec now;

	if (!fork())
		return clock_gettime(CLOCK_MONOTONIC, &now);
	wait(NULL);
	return labs(argc) > (long)strlen(argv[0]);
}
