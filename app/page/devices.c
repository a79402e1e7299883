/* Each rank's device, with the shares of the matrix that stay on it and that stream. */
#include "page/sections.h"

enum { MOST_SINGLE_RANKS = 16 };

static bool streams(const json_t *device) {
    return count_at(device, "streamed_bytes") > 0;
}

/* An object of arrays of devices, or NULL without memory. Ranks that stream stay apart, since they set the pace. */
static json_t *group_devices(const json_t *devices) {
    json_t *groups = json_object();
    for (size_t rank = 0; rank < json_array_size(devices); rank++) {
        json_t *device = json_array_get(devices, rank);
        const Line key =
            json_array_size(devices) <= MOST_SINGLE_RANKS
                ? format_line("%zu", rank)
                : format_line("%d %s %s", streams(device), text_at(device, "backend"), text_at(device, "name"));
        if (json_object_get(groups, key.text) == NULL)
            (void)json_object_set_new(groups, key.text, json_array()); /* a failure shows in the next call */
        if (json_array_append(json_object_get(groups, key.text), device) != 0) {
            json_decref(groups);
            return NULL;
        }
    }
    return groups;
}

static int64_t sum_of(const json_t *group, const char *key) {
    int64_t sum = 0;
    for (size_t i = 0; i < json_array_size(group); i++)
        sum += count_at(json_array_get(group, i), key);
    return sum;
}

static int64_t most_of(const json_t *group, const char *key) {
    int64_t most = 0;
    for (size_t i = 0; i < json_array_size(group); i++)
        if (count_at(json_array_get(group, i), key) > most)
            most = count_at(json_array_get(group, i), key);
    return most;
}

/* 0 without memory. */
static int64_t count_hosts(const json_t *group) {
    json_t *hosts = json_object();
    bool whole = true;
    for (size_t i = 0; i < json_array_size(group); i++)
        whole &= json_object_set_new(hosts, text_at(json_array_get(group, i), "host"), json_null()) == 0;
    const int64_t count = whole ? (int64_t)json_object_size(hosts) : 0;
    json_decref(hosts);
    return count;
}

static bool write_group(FILE *out, const json_t *group) {
    const json_t *first = json_array_get(group, 0);
    const int64_t members = (int64_t)json_array_size(group), hosts = count_hosts(group);
    const int64_t resident = sum_of(group, "resident_bytes"), streamed = sum_of(group, "streamed_bytes");
    const Line who = members > 1 ? format_line("%s ranks", format_count(members).text)
                                 : format_line("rank %d", (int)count_at(first, "rank"));
    html(out, "<tr><td class=\"any\">%s: %s<small>%s", who.text, text_at(first, "name"), text_at(first, "backend"));
    if (members == 1)
        html(out, " %d", (int)count_at(first, "ordinal"));
    html(out, " on %s, %s</small></td>", hosts > 1 ? format_counted(hosts, "host").text : text_at(first, "host"),
         format_counted(sum_of(group, "threads"), "thread").text);
    html(out, "<td class=\"n more\">%s</td><td class=\"n more\">%s<small>%s pinned</small></td>",
         format_count(sum_of(group, "rows")).text, format_bytes(most_of(group, "device_bytes")).text,
         format_bytes(most_of(group, "pinned_bytes")).text);
    const double stays = percent((double)resident, (double)(resident + streamed));
    const double crosses = percent((double)streamed, (double)(resident + streamed));
    html(out,
         "<td class=\"n\">%s<small>%.0f%%</small></td><td class=\"n\">%s<small>%.0f%%</small></td>"
         "<td class=\"more\" style=\"width:18%%\"><div class=\"bar\"><i class=\"c0\" style=\"width:%.1f%%\"></i>"
         "<i class=\"c1\" style=\"width:%.1f%%\"></i></div></td></tr>\n",
         format_bytes(resident).text, stays, format_bytes(streamed).text, crosses, stays, crosses);
    return hosts > 0;
}

bool page_devices(FILE *out, const json_t *report) {
    const json_t *devices = json_object_get(report, "devices");
    json_t *groups = group_devices(devices);
    bool whole = groups != NULL;
    html(out, "<section id=\"devices\">\n<h2>Devices</h2>\n<table id=\"shares\">\n<tr><th>Device</th>"
              "<th class=\"n more\">Rows</th><th class=\"n more\">Peak memory</th>"
              "<th class=\"n\"><b class=\"c0\">Resident</b></th><th class=\"n\"><b class=\"c1\">Streamed</b></th>"
              "<th class=\"more\"></th></tr>\n");
    const char *key = NULL;
    const json_t *group = NULL;
    json_object_foreach(groups, key, group) whole &= write_group(out, group);
    json_decref(groups);
    html(out, "</table>\n<p class=\"note\">");
    const int64_t streamed = sum_of(devices, "streamed_bytes");
    const Phrase packed = format_bytes(streamed + sum_of(devices, "resident_bytes"));
    if (streamed > 0)
        html(out, "Of the packed matrix's %s, %s cross the bus in every SpMV.", packed.text,
             format_bytes(streamed).text);
    else
        html(out, "All %s of the packed matrix stay on the devices.", packed.text);
    if (json_array_size(devices) > MOST_SINGLE_RANKS)
        html(out, " Like ranks are summed, but a peak is the most of any one; <code>--report</code> lists each.");
    html(out, "</p>\n</section>\n");
    return whole;
}
