/* The plot of the residuals, with the candidates above it and their reasons below. */
#include "page/curve.h"
#include "page/sections.h"

enum { PLOT_HEIGHT = 300, NAME_HEIGHT = 18, COLOURS = 4 };

static int64_t step_begin(const json_t *report, size_t index) {
    const json_t *step = json_array_get(json_object_get(report, "steps"), index);
    return step != NULL ? count_at(step, "first_iteration") : count_at(report, "iterations");
}

/* 1, 2 or 5 times a power of ten. */
static int64_t tick_spacing(int64_t last) {
    const int64_t most = last < 10000 ? 7 : 4; /* as many labels as fit on a phone */
    int64_t power = 1;
    while (5 * power * most < last)
        power *= 10;
    return power * most >= last ? power : 2 * power * most >= last ? 2 * power : 5 * power;
}

static void draw_level(FILE *out, double y, const char *label) {
    html(out,
         "<line x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>"
         "<text class=\"y\" x=\"-8\" y=\"%.2f%%\" dy=\"4\" text-anchor=\"end\">%s</text>\n",
         y, y, y, label);
}

static void draw_axes(FILE *out, const Curve *curve) {
    for (int power = curve->top; power >= curve->bottom + curve->has_zero; power -= curve->decades)
        draw_level(out, percent(curve->top - power, curve->top - curve->bottom),
                   power == 0 ? "1" : format_line("1e%d", power).text);
    draw_level(out, 100, curve->has_zero ? "0" : "");
    const int64_t spacing = tick_spacing(curve->last);
    for (int64_t i = 0; i <= curve->last; i += spacing)
        html(out,
             "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>"
             "<text class=\"x\" x=\"%.2f%%\" y=\"100%%\" dy=\"18\" text-anchor=\"middle\">%s</text>\n",
             curve_x(curve, i), curve_x(curve, i), curve_x(curve, i), format_count(i).text);
    html(out, "<text x=\"50%%\" y=\"100%%\" dy=\"36\" text-anchor=\"middle\">iteration</text>\n");
}

/* The line at which a candidate begins reaches up to its name. */
static void draw_steps(FILE *out, const json_t *report, const Curve *curve) {
    const json_t *steps = json_object_get(report, "steps");
    const int count = (int)json_array_size(steps);
    if (step_begin(report, 0) > 0) {
        html(out, "<g class=\"earlier\">");
        curve_draw(out, curve, 0, step_begin(report, 0));
        html(out, "</g>\n");
    }
    for (int i = 0; i < count; i++) {
        const int64_t begin = step_begin(report, (size_t)i);
        html(out, "<g class=\"c%d\"><line class=\"step\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"100%%\"/>",
             i % COLOURS, curve_x(curve, begin), curve_x(curve, begin), (i - count) * NAME_HEIGHT - 4);
        curve_draw(out, curve, begin, step_begin(report, (size_t)i + 1));
        html(out, "</g>\n");
    }
}

/* Each name has a row of its own, since candidates may begin any number of iterations apart. The space before it
 * shrinks where it would not fit. */
static void name_steps(FILE *out, const json_t *report, const Curve *curve) {
    const json_t *steps = json_object_get(report, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++)
        html(out, "<p class=\"name c%d\" style=\"height:%dpx\"><i style=\"width:%.2f%%\"></i><b>%d. %s</b></p>\n",
             (int)(i % COLOURS), NAME_HEIGHT, curve_x(curve, step_begin(report, i)), (int)i + 1,
             method_of(json_array_get(steps, i)).text);
}

static void draw_plot(FILE *out, const json_t *report, const Curve *curve) {
    const double target = number_at(report, "target"), residual = number_at(report, "residual");
    const int64_t resumed = count_at(report, "resumed_iterations");
    html(out, "<div class=\"plot\">\n");
    name_steps(out, report, curve);
    html(out, "<svg width=\"100%%\" height=\"%d\" role=\"img\" aria-label=\"The residual after each iteration\">\n",
         PLOT_HEIGHT);
    if (resumed > 0)
        html(out, "<rect class=\"past\" width=\"%.2f%%\" height=\"100%%\"/>\n", curve_x(curve, resumed));
    draw_axes(out, curve);
    draw_steps(out, report, curve);
    if (target > 0)
        html(out,
             "<line class=\"target\" x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>"
             "<text class=\"goal\" x=\"8\" y=\"%.2f%%\" dy=\"-6\">target "
             "%.3g</text>\n",
             curve_y(curve, target), curve_y(curve, target), curve_y(curve, target), target);
    if (!isnan(residual))
        html(out, "<circle class=\"final\" cx=\"100%%\" cy=\"%.2f%%\" r=\"3.5\"/>\n", curve_y(curve, residual));
    html(out, "</svg></div>\n");
}

static void write_caption(FILE *out, const json_t *report, const Curve *curve) {
    const int64_t resumed = count_at(report, "resumed_iterations");
    html(out, "<figcaption>The line is the method's own estimate of the residual%s.",
         json_array_size(json_object_get(report, "residuals")) > 1
             ? ", for the worst of the right-hand sides solved together"
             : "");
    if (!isnan(number_at(report, "residual")))
        html(out, " The dot is the true residual of the best x.");
    if (curve->has_lost)
        html(out, " A cross marks an estimate that is not finite.");
    if (resumed > 0)
        html(out, " The shaded part, up to iteration %s, was done before the checkpoint that this run resumed from.",
             format_count(resumed).text);
    html(out, "</figcaption>\n");
}

static void list_steps(FILE *out, const json_t *report) {
    const json_t *steps = json_object_get(report, "steps");
    if (json_array_size(steps) == 0)
        return;
    html(out,
         "<h3>Candidates</h3>\n<table id=\"steps\">\n"
         "<tr><th>Candidate, and why it was taken</th><th class=\"n\">From</th><th class=\"n\">Iterations</th></tr>\n");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        html(out,
             "<tr><td><b class=\"c%d\">%d. %s</b>%s<small>%s</small></td><td class=\"n\">%s</td>"
             "<td class=\"n\">%s</td></tr>\n",
             (int)(i % COLOURS), (int)i + 1, method_of(step).text,
             json_is_true(json_object_get(step, "from_zero")) ? ", afresh from x = 0" : "", text_at(step, "why"),
             format_count(step_begin(report, i)).text,
             format_count(step_begin(report, i + 1) - step_begin(report, i)).text);
    }
    html(out, "</table>\n");
}

static void list_tree(FILE *out, const json_t *report) {
    const json_t *tree = json_object_get(report, "tree");
    if (json_array_size(tree) == 0)
        return;
    html(out, "<h3>The solver that ran last</h3>\n<table id=\"tree\">\n"
              "<tr><th>Operator, and its setting</th><th>As built</th></tr>\n");
    for (size_t i = 0; i < json_array_size(tree); i++) {
        const json_t *op = json_array_get(tree, i);
        html(out, "<tr><td class=\"any\" style=\"padding-left:%dem\"><b>%s</b><small>%s</small></td><td>%s</td></tr>\n",
             (int)count_at(op, "depth"), text_at(op, "type"), text_at(op, "key"), text_at(op, "detail"));
    }
    html(out, "</table>\n");
}

void page_convergence(FILE *out, const json_t *report) {
    html(out, "<section id=\"convergence\">\n<h2>Convergence</h2>\n");
    if (count_at(report, "iterations") > 0) {
        const Curve curve = curve_create(report);
        html(out, "<figure>\n");
        draw_plot(out, report, &curve);
        write_caption(out, report, &curve);
        html(out, "</figure>\n");
    } else {
        html(out, "<p>No iteration was %s.</p>\n", says(report, "status", "solved") ? "needed" : "done");
    }
    list_steps(out, report);
    list_tree(out, report);
    html(out, "</section>\n");
}
