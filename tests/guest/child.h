/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#pragma once

#include <csignal>
#include <cstdlib>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

/* A forked process whose exit status is its function's result. It never outlives this object. */
class Child
{
public:
    template <typename Function> explicit Child(Function function) : pid(fork())
    {
        if (pid < 0)
            std::abort();
        if (pid == 0)
            _exit(function());
    }
    Child(const Child &) = delete;
    Child &operator=(const Child &) = delete;
    ~Child() { kill(); }

    /* Each returns the status that waitpid gives, which is 0 for success. */
    int wait()
    {
        int status = -1;
        if (pid)
            waitpid(std::exchange(pid, 0), &status, 0);
        return status;
    }
    int kill()
    {
        if (pid)
            ::kill(pid, SIGKILL);
        return wait();
    }

    pid_t pid;
};
