#include "base/text.h"
#include "config/settings.h"
#include "krylov/type.h"
#include "lamina/lamina.h"
#include "support/io_fixture.h"

#include <stdlib.h>
#include <string.h>

static Config with(const char *key, const char *text) {
    Config config = config_defaults();
    Error error;
    if (config_set(&config, key, text, &error) != LAMINA_OK)
        fail_msg("%s", error.message);
    return config;
}

static int64_t restart_of(const Config *config) {
    return setting_in(&config->tree, &restart_setting).integer;
}

static json_t *as_json(const Config *config) {
    char *text = config_to_json(config, false);
    json_t *object = json_loads(text, 0, NULL);
    free(text);
    assert_non_null(object);
    return object;
}

static void assert_defaults(const Config *config) {
    const Config defaults = config_defaults();
    json_t *expected = as_json(&defaults);
    json_t *actual = as_json(config);
    assert_true(json_equal(expected, actual));
    json_decref(expected);
    json_decref(actual);
}

static void assert_says(const Error *error, const char *part) {
    if (strstr(error->message, part) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", error->message, part);
}

static void every_default_passes_its_own_check(void **state) {
    (void)state;
    for (size_t i = 0; setting_at(i) != NULL; i++) {
        assert_true(strlen(setting_at(i)->key) < KEY_SIZE);
        const Config config = with(setting_at(i)->key, setting_at(i)->initial);
        assert_defaults(&config);
    }
    const Config config = config_defaults();
    assert_true(config.rtol == RTOL_AUTO && config.atol == 0 && restart_of(&config) == 50 && config.tile_size == 256);
    assert_true(config.backend == BACKEND_AUTO && config.device_ordinal.count == 0);
}

static void values_reach_their_members(void **state) {
    (void)state;
    assert_string_equal(with("method", "GMRES").tree.text, "method=gmres");
    assert_string_equal(backend_name(with("backend", "avx2").backend), "avx2");
    assert_int_equal(with("max-iterations", "1e6").max_iterations, 1000000);
    assert_true(with("atol", ".5").atol == 0.5);
    const KernelOptimizations chosen = with("kernel-optimizations.graphs", "false").kernel_optimizations;
    assert_true(!chosen.graphs && chosen.index_compression && chosen.value_compression);
    const OrdinalList list = with("device_ordinal", "3,0,1").device_ordinal;
    assert_true(list.count == 3 && list.ordinal[0] == 3 && list.ordinal[2] == 1);
}

static void bad_values_name_the_key_and_change_nothing(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"rtol", "nan"},
        {"rtol", "-1e-8"},
        {"rtol", "1e8"},
        {"rtol", "0,5"},
        {"atol", "inf"},
        {"atol", ""},
        {"restart", "0"},
        {"restart", "1001"},
        {"restart", "2.5"},
        {"tile_size", "100"},
        {"tile_size", "4096"},
        {"max_iterations", "1e30"},
        {"method", "c"},
        {"device_ordinal", "1,"},
        {"device_ordinal", "-1"},
        {"device_ordinal", "1x"},
        {"device_ordinal", "1,,2"},
        {"kernel_optimizations.graphs", "1"},
        {"hot_tier_bytes", "-1"},
        {"hot_tier_bytes", "1.5"},
        {"hot_tier_bytes", "GiB"},
        {"hot_tier_bytes", "10Gbit"},
        {"hot_tier_bytes", "1,5G"},
        {"hot_tier_bytes", "nanG"},
        {"hot_tier_bytes", "1e9T"},
        {"pinned_staging_threshold_bytes", "auto"},
        {"num_streams", "0"},
        {"transfer_stream_count", "17"},
        {"dispatch.spmv.group_size", "48"},
        {"dispatch.spmv.work_groups", "1048577"},
        {"dispatch", "spmv=4"},
        {"dispatch", "[]"},
        {"dispatch", "{\"dot\": {\"work_groups\": 4}, \"spmv\": 4}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Config config = config_defaults();
        Error error;
        assert_int_equal(config_set(&config, cases[i][0], cases[i][1], &error), LAMINA_BAD_INPUT);
        assert_says(&error, cases[i][0]);
        assert_defaults(&config);
    }
}

static void the_ordinal_list_has_a_limit(void **state) {
    (void)state;
    char text[2 * MAX_ORDINALS + 2] = {0};
    for (size_t i = 0; i + 1 < sizeof text; i++)
        text[i] = i % 2 == 0 ? '1' : ',';
    assert_int_equal(with("device_ordinal", text + 2).device_ordinal.count, MAX_ORDINALS);
    Config config = config_defaults();
    Error error;
    assert_int_equal(config_set(&config, "device_ordinal", text, &error), LAMINA_BAD_INPUT);
}

static void unknown_keys_name_the_nearest(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"tile_sise", "tile_size"},
                                           {"max_iter", "max_iterations"},
                                           {"graphs", "kernel_optimizations.graphs"},
                                           {"dispatch.spvm.group_size", "dispatch.spmv.group_size"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Config config = config_defaults();
        Error error;
        assert_int_equal(config_set(&config, cases[i][0], "1", &error), LAMINA_BAD_INPUT);
        assert_says(&error, cases[i][1]);
    }
}

static void variables_apply_all_or_none(void **state) {
    (void)state;
    Config config = config_defaults();
    Error error;
    setenv("LAMINA_KERNEL_OPTIMIZATIONS_GRAPHS", "false", 1);
    setenv("LAMINA_ROOT", "/opt/lamina", 1);
    setenv("LAMINA_RTOL", "", 1);
    setenv("LAMINA_TILESIZE", "64", 1);
    assert_int_equal(config_read_environment(&config, &error), LAMINA_BAD_INPUT);
    assert_says(&error, "LAMINA_TILESIZE");
    assert_says(&error, "tile_size");
    assert_defaults(&config);

    unsetenv("LAMINA_TILESIZE");
    assert_int_equal(config_read_environment(&config, &error), LAMINA_OK);
    assert_true(!config.kernel_optimizations.graphs && config.rtol == RTOL_AUTO);
}

static void json_nests_and_keeps_every_digit(void **state) {
    (void)state;
    Config config = with("device_ordinal", "1,0");
    config.rtol = 0.1 + 0.2;
    json_t *object = as_json(&config);
    double rtol = 0;
    int graphs = 0;
    int ordinals[2] = {0};
    assert_int_equal(json_unpack(object, "{s:f, s:{s:b}, s:[ii!]}", "rtol", &rtol, "kernel_optimizations", "graphs",
                                 &graphs, "device_ordinal", &ordinals[0], &ordinals[1]),
                     0);
    assert_true(rtol == config.rtol && graphs && ordinals[0] == 1);
    json_decref(object);

    config.rtol = 1e-6;
    char *text = config_to_json(&config, false);
    assert_non_null(strstr(text, "\"rtol\": 1e-6,"));
    free(text);
}

static void sizes_take_units(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t bytes;
    } cases[] = {{"0", 0},           {"4096", 4096},        {"1e9", 1000000000},    {"7B", 7},
                 {"2k", 2048},       {"512MB", 512000000},  {"1.5G", 1610612736},   {"10GiB", 10737418240},
                 {"2 mib", 2097152}, {"4.1GB", 4100000000}, {"1TB", 1000000000000}, {"auto", BYTES_AUTO}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(with("pinned_host_bytes", cases[i].text).pinned_host_bytes, cases[i].bytes);
}

static void every_label_takes_a_dispatch(void **state) {
    (void)state;
    for (KernelId kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        char key[KEY_SIZE];
        text_format(key, sizeof key, "dispatch.%s.work-groups", kernel_label(kernel));
        const Config config = with(key, "100");
        for (KernelId other = 0; other < KERNEL_COUNT; other++)
            assert_int_equal(config.dispatch[other].work_groups, other == kernel_first_with_label(kernel) ? 100 : 0);
    }
}

static void contradictions_name_both_keys(void **state) {
    (void)state;
    static const char *const cases[][4] = {
        {"device_ordinal", "0,1", "backend", "avx2"},
        {"enabled", "false", "backend", "cuda"},
        {"enabled", "false", "allow_cpu_fallback", "false"},
        {"backend", "cpu", "allow_cpu_fallback", "false"},
        {"layer_streaming", "false", "memory_strategy", "streaming"},
        {"device_ordinal", "0", "device_selection", "first"},
        {"device_ordinal", "unset", "device_selection", "ordinal"},
        {"pinned_host_bytes", "0", "memory_strategy", "unified"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Config config = with(cases[i][0], cases[i][1]);
        Error error;
        assert_int_equal(config_check(&config, &error), LAMINA_OK);
        assert_int_equal(config_set(&config, cases[i][2], cases[i][3], &error), LAMINA_OK);
        assert_int_equal(config_check(&config, &error), LAMINA_BAD_INPUT);
        assert_says(&error, cases[i][0]);
        assert_says(&error, cases[i][2]);
    }
}

/* Each setting takes those of these that it accepts. */
static const char *const assorted[] = {"mumps",  "always", "single",      "mixed", "true",     "false",
                                       "0",      "3",      "64",          "256",   "1e15",     "0.30000000000000004",
                                       "1e-300", "1.5G",   "auto",        "unset", "2,0,1",    "gmres",
                                       "none",   "vulkan", "most-memory", "pool",  "tf32",     "staged",
                                       "graph",  "never",  "aggregation", "w",     "additive", "device"};

static void random_settings_read_back_from_json(void **state) {
    (void)state;
    uint64_t seed = 1;
    lamina_config *config = lamina_config_create();
    Error error;
    for (int round = 0; round < 50; round++) {
        for (size_t i = 0; setting_at(i) != NULL; i++)
            (void)config_set(config, setting_at(i)->key, assorted[fixture_draw(&seed, COUNT_OF(assorted))], &error);
        lamina_config *again = lamina_config_create();
        assert_false(lamina_config_equal(config, again));
        char *text = lamina_config_to_json(config);
        if (lamina_config_from_json(again, text, &error) != LAMINA_OK)
            fail_msg("%s", error.message);
        assert_true(lamina_config_equal(config, again));
        free(text);
        lamina_config_destroy(again);
    }
    lamina_config_destroy(config);
}

static void equality_sees_every_setting(void **state) {
    (void)state;
    const Config defaults = config_defaults();
    for (size_t i = 0; setting_at(i) != NULL; i++) {
        lamina_config *copy = lamina_config_copy(&defaults);
        Error error;
        for (size_t k = 0; k < COUNT_OF(assorted) && lamina_config_equal(copy, &defaults); k++)
            (void)config_set(copy, setting_at(i)->key, assorted[k], &error);
        assert_true(!lamina_config_equal(copy, &defaults) || setting_at(i)->type == &dispatch_type);
        lamina_config_destroy(copy);
    }
}

static void a_preset_replaces_everything_and_bad_json_nothing(void **state) {
    (void)state;
    Config config = with("restart", "7");
    Error error;
    assert_int_equal(lamina_config_preset(&config, "avx2", &error), LAMINA_BAD_INPUT);
    assert_int_equal(lamina_config_from_json(&config, "{\"restart\": 9, \"rtol\": 2}", &error), LAMINA_BAD_INPUT);
    assert_int_equal(restart_of(&config), 7);
    assert_int_equal(lamina_config_preset(&config, "rocm", &error), LAMINA_OK);
    assert_true(restart_of(&config) == 50 && config.backend == BACKEND_ROCM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_default_passes_its_own_check),
        cmocka_unit_test(values_reach_their_members),
        cmocka_unit_test(bad_values_name_the_key_and_change_nothing),
        cmocka_unit_test(the_ordinal_list_has_a_limit),
        cmocka_unit_test(unknown_keys_name_the_nearest),
        cmocka_unit_test(variables_apply_all_or_none),
        cmocka_unit_test(json_nests_and_keeps_every_digit),
        cmocka_unit_test(sizes_take_units),
        cmocka_unit_test(every_label_takes_a_dispatch),
        cmocka_unit_test(contradictions_name_both_keys),
        cmocka_unit_test(random_settings_read_back_from_json),
        cmocka_unit_test(equality_sees_every_setting),
        cmocka_unit_test(a_preset_replaces_everything_and_bad_json_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
