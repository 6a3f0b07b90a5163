/* The file commands lose nothing that they were not asked to. Each test has a folder of its own,
 * which holds "home" and the working folder, "work". */
#include "base/file.h"
#include "parser/parser.h"
#include "shell/commands/commands.h"
#include "shell/commands/file_commands.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

static Arena arena;
static Environment env;
static Error err;
static char *root;

static bool run(const char *text) {
    Parameters parameters = {.arena = &arena};
    Script script;
    const Source *source = source_new("s", text_of(text), &arena, &err);
    source = parameters_substitute(&parameters, source, &err);
    assert_true(parser_parse(&(ParserState){&parameters}, source, &script, &err));
    for (size_t i = 0; i < script.count; i++)
        if (!command_run(&script.statements[i], &env, &err))
            return false;
    return true;
}

static int enter_folder(void **state) {
    root = mkdtemp(arena_printf(&arena, "/tmp/mpig-commands-XXXXXX"));
    return !root || chdir(root) || setenv("HOME", arena_printf(&arena, "%s/home", root), true) ||
           !run("mkdir home work/out/monday; cd work; sh echo kept > out/monday/part");
}

static int leave_folder(void **state) {
    bool ok = file_remove_tree(root, &err);
    arena_free(&arena);
    return !ok;
}

static void assert_refused(const char *script, const char *reason) {
    assert_false(run(script));
    if (!strstr(err.message, reason))
        fail_msg("%s: %s", script, err.message);
    assert_true(run("sh grep -qx kept out/monday/part"));
}

static void an_empty_parameter_removes_nothing(void **state) {
    assert_refused("%declare DAY ''\nrmf out/$DAY", "is empty");
    assert_refused("%declare DAY ''\nfs -rm -r 'out/${DAY}*';", "is empty");
    assert_refused("%declare DAY ''\nrmf $DAY*", "is empty");
    assert_refused("%declare DAY ''\nmv out/$DAY away", "is empty");
    assert_refused("%declare DAY ''\n%declare OUT 'out/$DAY'\nrmf $OUT", "is empty");
    assert_refused("%declare DAY ''\nrmf $DAY", "too few");
    assert_refused("%declare DAY ''\nDEFINE m(p) RETURNS void { rmf $p; } m('out/$DAY');",
                   "is empty");
    assert_refused("DEFINE m(day) RETURNS void { rmf out/$day; } m('');", "is empty");
    assert_refused("rmf ''", "is empty");
    assert_true(run("%declare SUFFIX ''\nrmf out$SUFFIX"));
    assert_false(file_exists("out"));
}

static void the_working_and_home_folders_stay(void **state) {
    assert_refused("rmf out .", "working folder");
    assert_refused("rmf ..", "working folder");
    assert_refused("rmf ../work/", "working folder");
    assert_refused("rmf ../home", "home folder");
    assert_refused("rmf out/monday/..", "ends in");
    assert_refused("rm out absent", "does not exist");
    assert_refused("fs -rm out", "without -r");
}

/* Only the check is called, so that a fault in it can do no harm. */
static void the_root_stays(void **state) {
    const char *slash = "/", *everything = "/*";
    Invocation call = {
        .operands = &everything, .operand_count = 1, .env = &env, .arena = &arena, .err = &err};
    assert_false(entries_check_removable(&call, (Entries){0}));
    call.operands = &slash;
    assert_false(entries_check_removable(&call, (Entries){&(Entry){slash, ENTRY_FOLDER}, 1}));
    assert_non_null(strstr(err.message, "root folder"));
}

static void a_link_goes_without_what_it_leads_to(void **state) {
    assert_int_equal(symlink("out", "link"), 0);
    assert_true(run("rmf link/ .*"));
    assert_false(file_exists("link"));
    assert_true(file_exists("out/monday/part"));
}

static void nothing_is_overwritten_by_mistake(void **state) {
    assert_true(run("fs -touchz empty"));
    assert_refused("mv empty out/monday/part", "already exists");
    assert_refused("fs -cp empty out/monday/part", "already exists");
    assert_refused("cp out out/monday", "into itself");
    assert_refused("cp out/monday/part out/monday", "into itself");
    assert_refused("cp empty out/monday/part one", "must be a folder");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(an_empty_parameter_removes_nothing, enter_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(the_working_and_home_folders_stay, enter_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(the_root_stays, enter_folder, leave_folder),
        cmocka_unit_test_setup_teardown(a_link_goes_without_what_it_leads_to, enter_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(nothing_is_overwritten_by_mistake, enter_folder,
                                        leave_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
