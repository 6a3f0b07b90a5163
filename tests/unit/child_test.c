#include "seeded.h"

#include "udf/child.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const atomic_bool never;

static Child start(const char *command) {
    Child child;
    Error err;
    assert_true(
        child_start(&child, &(ChildSpec){(const char *[]){"sh", "-c", command, NULL}}, &err));
    return child;
}

static size_t count_output(const char *command, size_t input_size) {
    Buffer input = {0}, output = {0};
    buffer_repeat(&input, 'x', input_size);
    Child child = start(command);
    Error err;
    int status;
    for (Text unsent = buffer_text(&input); child.output >= 0;) {
        if (!unsent.length)
            child_close_input(&child);
        assert_true(child_exchange(&child, &unsent, &output, &never, &err));
    }
    assert_true(child_wait(&child, &status, &never, &err));
    assert_int_equal(status, 0);
    size_t count = output.length;
    buffer_free(&input);
    buffer_free(&output);
    return count;
}

static void more_than_a_pipe_holds_goes_both_ways(void **state) {
    assert_int_equal(count_output("cat", 3 << 20), 3 << 20);
}

static void a_child_may_stop_reading(void **state) {
    signal(SIGPIPE, SIG_IGN);
    assert_int_equal(count_output("head -c 5", 3 << 20), 5);
}

/* The output ends only when every process that holds it has gone. */
static void a_whole_pipeline_dies_with_its_lifeline(void **state) {
    Child child = start("sleep 600 | (echo; sleep 600)");
    Buffer output = {0};
    Error err;
    int status;
    assert_true(child_exchange(&child, &(Text){0}, &output, &never, &err));
    close(child.lifeline);
    child.lifeline = -1;
    while (child.output >= 0)
        assert_true(child_exchange(&child, &(Text){0}, &output, &never, &err));
    assert_true(child_wait(&child, &status, &never, &err));
    assert_int_equal(WTERMSIG(status), SIGKILL);
    buffer_free(&output);
}

static void waiting_can_be_cancelled(void **state) {
    Child child = start("sleep 600");
    atomic_bool cancelled = true;
    Error err;
    int status;
    assert_false(child_exchange(&child, &(Text){0}, &(Buffer){0}, &cancelled, &err));
    assert_false(child_wait(&child, &status, &cancelled, &err));
    assert_int_equal(err.kind, ERROR_CANCELLED);
    assert_int_equal(child.pid, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_than_a_pipe_holds_goes_both_ways),
        cmocka_unit_test(a_child_may_stop_reading),
        cmocka_unit_test(a_whole_pipeline_dies_with_its_lifeline),
        cmocka_unit_test(waiting_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
