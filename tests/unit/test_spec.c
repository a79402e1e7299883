/* A tree of operators as settings. */
#include "base/text.h"
#include "config/schema.h"
#include "config/settings.h"
#include "support/rig.h"

#include <stdlib.h>

/* From "key=value key=value". */
static Config with(const char *settings) {
    Config config = config_defaults();
    Error error;
    char *words = strdup(settings), *rest = NULL;
    for (char *key = strtok_r(words, "=", &rest); key != NULL; key = strtok_r(NULL, "=", &rest))
        if (config_set(&config, key, strtok_r(NULL, " ", &rest), &error) != LAMINA_OK)
            fail_msg("%s", error.message);
    free(words);
    return config;
}

static Status from_json(Config *config, const char *text, Error *error) {
    return config_from_json(config, "the test", text, strlen(text), error);
}

static void a_spec_is_sorted_and_has_children(void **state) {
    (void)state;
    OpSpec spec = {""};
    assert_true(spec_set(&spec, "pc.10.pc", "ilu") && spec_set(&spec, "pc.1.pc", "amg") &&
                spec_set(&spec, "pc", "none") && spec_set(&spec, "pc.1.pc.coarse_rows", "7") &&
                spec_set(&spec, "pc", "fieldsplit") && spec_set(&spec, "restart", "3") &&
                spec_set(&spec, "restart", "") && spec_set(&spec, "absent", ""));
    assert_string_equal(spec.text, "pc=fieldsplit pc.1.pc=amg pc.1.pc.coarse_rows=7 pc.10.pc=ilu");
    assert_string_equal(spec_child(&spec, "1").text, "pc=amg pc.coarse_rows=7");
    assert_string_equal(spec_child(&spec, "0").text, "");
    assert_string_equal(schema_child(&spec, "0").text, "pc=ilu");
    assert_false(spec_has(&spec, "pc.1"));
    char flags[SPEC_SIZE];
    spec_write_flags(&spec, flags, sizeof flags);
    assert_string_equal(flags, "--pc fieldsplit --pc.1.pc amg --pc.1.pc.coarse-rows 7 --pc.10.pc ilu");
}

static void equal_settings_have_one_spelling(void **state) {
    (void)state;
    static const char *const spellings[] = {"pc.0.pc.coarse-rows=2e2 pc.0.pc=AMG pc.0.max-iterations=5",
                                            "PC_0_PC_COARSE_ROWS=200 PC_0_PC=amg PC_0_MAX_ITERATIONS=5.0",
                                            "pc.0.max_iterations=5 pc.0.pc=ilu pc.0.pc=amg pc.0.pc.coarse_rows=200 "
                                            "pc.0.rtol=0.5 pc.0.rtol=1e-2 pc.0.method=none pc.0.pc.cycle=auto"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_string_equal(with(spellings[i]).tree.text, "pc.0.max_iterations=5 pc.0.pc=amg pc.0.pc.coarse_rows=200");
    const Config config = with("rtol=0.5 pc.0.rtol=0.25");
    assert_true(config.rtol == 0.5 && spec_is(&config.tree, "pc.0.rtol", "0.25"));
}

static void nested_settings_read_back_from_json(void **state) {
    (void)state;
    static const char *const trees[] = {
        "method=gmres pc=fieldsplit pc.composition=additive pc.0.method=cg pc.0.rtol=0.30000000000000004 pc.0.pc=amg "
        "pc.0.pc.degree=3 pc.0.pc.smoother.pc=ilu pc.0.pc.smoother.ilu_fill=1.5 pc.15.pc=schwarz pc.15.pc.overlap=2",
        "pc=amg pc.smoother.pc.overlap=1", "pc.local.pc.coarse.method=direct", "pc=amg pc.threshold=0"};
    for (size_t i = 0; i < COUNT_OF(trees); i++) {
        const Config config = with(trees[i]);
        Config again = config_defaults();
        Error error;
        char *text = config_to_json(&config, false);
        if (from_json(&again, text, &error) != LAMINA_OK)
            fail_msg("%s", error.message);
        assert_string_equal(again.tree.text, config.tree.text);
        assert_true(config_equal(&again, &config));
        free(text);
    }
}

static void json_takes_a_name_or_an_object(void **state) {
    (void)state;
    Config config = config_defaults();
    Error error;
    assert_int_equal(
        from_json(&config, "{\"pc\": {\"type\": \"amg\", \"degree\": 1, \"coarse\": {\"pc\": \"direct\"}}}", &error),
        LAMINA_OK);
    static const char *const refused[][2] = {{"{\"pc.degree\": 2}", "nested object"},
                                             {"{\"pc\": {\"degree\": 2, \"coarse\": \"ilu\"}}", "pc.coarse.pc"},
                                             {"{\"pc\": {\"degre\": 2}}", "pc.degree"},
                                             {"{\"pc\": {\"type\": 2}}", "pc must be"},
                                             {"{\"pc\": {\"0\": {\"max_iterations\": \"2\"}}}", "pc.0.max_iterations"}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_int_equal(from_json(&config, refused[i][0], &error), LAMINA_BAD_INPUT);
        assert_says(error.message, refused[i][1]);
    }
    assert_string_equal(config.tree.text, "pc=amg pc.coarse.pc=direct pc.degree=1");
}

static void variables_nest(void **state) {
    (void)state;
    Config config = config_defaults();
    Error error;
    setenv("LAMINA_PC", "schwarz", 1);
    setenv("LAMINA_PC_LOCAL_ILU_FILL", "2.5", 1);
    setenv("LAMINA_PC_LOCAL_NOTHING_LIKE_A_KEY", "2", 1);
    assert_int_equal(config_read_environment(&config, &error), LAMINA_BAD_INPUT);
    assert_says(error.message, "LAMINA_PC_LOCAL_NOTHING_LIKE_A_KEY");
    assert_string_equal(config.tree.text, "");
    unsetenv("LAMINA_PC_LOCAL_NOTHING_LIKE_A_KEY");
    assert_int_equal(config_read_environment(&config, &error), LAMINA_OK);
    assert_string_equal(config.tree.text, "pc=schwarz pc.local.ilu_fill=2.5");
}

static void bad_keys_name_the_nearest_and_bad_values_their_key(void **state) {
    (void)state;
    static const char *const cases[][3] = {{"pc.smother.pc", "ilu", "nearest is pc.smoother.pc"},
                                           {"pc.smoother", "ilu", "nearest is pc.smoother.pc"},
                                           {"pc.0.pc.treshold", "0.1", "nearest is pc.0.pc.threshold"},
                                           {"pc.0.max_iter", "1", "nearest is pc.0.max_iterations"},
                                           {"overlap", "1", "nearest is pc.overlap"},
                                           {"pc.local.overlap", "1", "nearest is pc.local.pc.overlap"},
                                           {"pc.16.pc", "ilu", "no setting"},
                                           {"pc.01.pc", "ilu", "no setting"},
                                           {"pc.0.backend", "cpu", "no setting"},
                                           {"pc.", "ilu", "no setting"},
                                           {"pc", "inverse", "pc"},
                                           {"pc.0.pc", "auto", "pc.0.pc"},
                                           {"pc.0.pc", "", "pc.0.pc"},
                                           {"pc.0.pc", "amg|schwarz", "pc.0.pc"},
                                           {"pc.0.method", "amg", "pc.0.method"},
                                           {"pc.local.pc.overlap", "0.5", "pc.local.pc.overlap"},
                                           {"pc.coarse.rtol", "2", "pc.coarse.rtol"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Config config = config_defaults();
        Error error;
        if (config_set(&config, cases[i][0], cases[i][1], &error) != LAMINA_BAD_INPUT)
            fail_msg("%s=%s is taken", cases[i][0], cases[i][1]);
        assert_says(error.message, cases[i][2]);
        assert_string_equal(config.tree.text, "");
    }
}

static void nested_contradictions_name_both_keys(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"pc=ilu pc.degree=2", "pc.degree", "pc is ilu"},
        {"pc.local.pc=ilu", "pc.local.pc", "pc is auto"},
        {"pc=fieldsplit pc.1.pc.overlap=2", "pc.1.pc.overlap", "pc.1.pc is ilu"},
        {"pc=fieldsplit pc.1.rtol=0.1", "pc.1.rtol", "pc.1.method is none"},
        {"pc=fieldsplit pc.1.method=cg pc.1.restart=3", "pc.1.restart", "pc.1.method is cg"},
        {"pc=amg pc.coarse.method=direct pc.coarse.pc=ilu", "pc.coarse.method direct", "pc.coarse.pc ilu"},
        {"pc=schwarz pc.local.method=lsqr", "pc.local.method lsqr", "pc.local.pc ilu"},
        {"pc=amg pc.smoother.pc=inverse", "pc.smoother.pc inverse", "coarse solver"},
        {"method=cg pc=schwarz pc.overlap=1", "method cg", "pc schwarz"},
        {"method=minres pc=fieldsplit pc.3.method=gmres", "method minres", "pc fieldsplit"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Config config = with(cases[i][0]);
        Error error;
        if (config_check(&config, &error) != LAMINA_BAD_INPUT)
            fail_msg("%s is taken", cases[i][0]);
        assert_says(error.message, cases[i][1]);
        assert_says(error.message, cases[i][2]);
    }
}

static void a_tree_that_is_too_long_is_refused_and_unchanged(void **state) {
    (void)state;
    Config config = config_defaults();
    Error error;
    Status status = LAMINA_OK;
    for (int field = 0; status == LAMINA_OK; field++) {
        const OpSpec before = config.tree;
        char key[KEY_SIZE];
        text_format(key, sizeof key, "pc.%d.pc.local.pc.smoother.pc.local.pc.coarsening", field);
        status = config_set(&config, key, "smoothed-aggregation", &error);
        assert_int_equal(spec_equal(&before, &config.tree), status != LAMINA_OK);
    }
    assert_says(error.message, "does not fit");

    /* A key that is cut short at its limit must not pass for another. */
    char deep[4 * KEY_SIZE] = "pc";
    for (size_t length = strlen(deep); length + sizeof ".local.pc" < sizeof deep; length = strlen(deep)) {
        text_format(deep + length, sizeof deep - length, ".local.pc");
        config = config_defaults();
        status = config_set(&config, deep, "ilu", &error);
        assert_int_equal(status, strlen(deep) + 1 < KEY_SIZE ? LAMINA_OK : LAMINA_BAD_INPUT);
        assert_true(status != LAMINA_OK || spec_is(&config.tree, deep, "ilu"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_spec_is_sorted_and_has_children),
                                       cmocka_unit_test(equal_settings_have_one_spelling),
                                       cmocka_unit_test(nested_settings_read_back_from_json),
                                       cmocka_unit_test(json_takes_a_name_or_an_object),
                                       cmocka_unit_test(variables_nest),
                                       cmocka_unit_test(bad_keys_name_the_nearest_and_bad_values_their_key),
                                       cmocka_unit_test(nested_contradictions_name_both_keys),
                                       cmocka_unit_test(a_tree_that_is_too_long_is_refused_and_unchanged)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
