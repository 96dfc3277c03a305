/* Does what its arguments say, in turn. A number N is a checked product of 48 x N x 40, and -N an
 * unchecked one. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void cblas_sgemm(int, int, int, int, int, int, float, const float*, int, const float*, int, float,
                 float*, int);

enum { M = 48, K = 40, MOST_N = 64 };

/* These words turn on and off an A at an odd address, and a beta of 1. */
static int askew, adding;

static void multiply(int n, int checked) {
  static _Alignas(64) float a[M * K], b[K * MOST_N], c[M * MOST_N], room[M * K + 1];
  void* const given = (char*)room + askew;
  for (int i = 0; i < M * K; ++i) a[i] = (float)(i % 7 - 3);
  for (int i = 0; i < K * n; ++i) b[i] = (float)(i % 5 - 2);
  memcpy(given, a, sizeof a);
  memset(c, 0x7f, sizeof c);
  cblas_sgemm(102, 111, 111, M, n, K, 1, given, M, b, K, (float)adding, c, M);
  for (int i = 0; checked && i < M * n; ++i) {
    float sum = 0;
    for (int l = 0; l < K; ++l) sum += a[i % M + l * M] * b[l + i / M * K];
    if (c[i] != sum) exit(9);
  }
}

static void note(int number) {
  const char* const word = number == SIGUSR1 ? "usr1\n" : "usr2\n";
  if (write(1, word, 5) != 5 || number == SIGUSR2) _exit(0);
}

int main(int count, char** words) {
  for (int i = 1; i < count; ++i) {
    if (strcmp(words[i], "fork") == 0) {
      if (fork() != 0) wait(NULL);
    } else if (strcmp(words[i], "crash") == 0) {
      raise(SIGKILL);
    } else if (strcmp(words[i], "askew") == 0) {
      askew = !askew;
    } else if (strcmp(words[i], "adding") == 0) {
      adding = !adding;
    } else if (strcmp(words[i], "fail") == 0) {
      return 3;
    } else if (strcmp(words[i], "listen") == 0) {
      struct sigaction action = {.sa_handler = note};
      sigfillset(&action.sa_mask);
      sigaction(SIGUSR1, &action, NULL);
      sigaction(SIGUSR2, &action, NULL);
    } else if (strcmp(words[i], "pause") == 0) {
      puts("paused");
      fflush(stdout);
      for (;;) pause();
    } else {
      multiply(abs(atoi(words[i])), words[i][0] != '-');
    }
  }
  return 0;
}
