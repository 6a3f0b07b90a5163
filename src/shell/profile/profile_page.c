/* All of the data reaches the page through add_text. The page has no script, and its policy forbids
 * any. */
#include "data/number.h"
#include "shell/profile/profile_views.h"

#include <inttypes.h>

enum { VALUE_WIDTH_MAX = 200, COLOUR_COUNT = 6 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n<style>\n"
    ":root{color-scheme:light "
    "dark;--ink:#1c2430;--faint:#626d7c;--rule:#e0e4ea;--paper:#fff;--bar:#3b76c4;--tint:#dce8f8}\n"
    "@media(prefers-color-scheme:dark){:root{--ink:#e2e7ee;--faint:#98a3b3;--rule:#303845;--paper:#"
    "14181f;--bar:#6ba1ea;--tint:#263a57}}\n"
    "body{margin:2em auto;padding:0 1.5em;max-width:90em;font:14px/1.45 "
    "system-ui,sans-serif;color:var(--ink);background:var(--paper)}\n"
    "h1{font-size:1.4em;margin:0;overflow-wrap:anywhere}p,small,th{color:var(--faint)}\n"
    "table{width:100%;min-width:60em;border-collapse:collapse;table-layout:fixed}\n"
    "thead th{position:sticky;top:0;background:var(--paper);box-shadow:0 1px var(--faint)}\n"
    "th,td{box-sizing:border-box;padding:.6em "
    ".8em;text-align:left;vertical-align:top;border-bottom:1px solid "
    "var(--rule)}\n"
    "tbody th{color:var(--ink);font:600 13px/1.5 ui-monospace,monospace;overflow-wrap:anywhere}\n"
    ".share{display:flex;height:6px;margin:.35em 0;background:var(--rule)}.share "
    "i{min-width:2px;background:var(--bar)}\n"
    "b{display:inline-block;width:.65em;height:.65em;margin-right:.4em}\n"
    "td .c0{background:var(--bar)}td .c1{background:#e08a2e}td .c2{background:#3da06b}td "
    ".c3{background:#b45fc0}"
    "td .c4{background:#d1504f}td .c5{background:#a39a35}td .null{background:#9aa3af}\n"
    ".pair{display:flex;justify-content:space-between;gap:1em;font-size:13px;font-variant-numeric:"
    "tabular-nums}\n"
    ".pair>*:last-child{flex:none}bdi{overflow:hidden;text-overflow:ellipsis;white-space:pre}\n"
    ".common{margin-top:2px;padding:0 .3em;background:linear-gradient(var(--tint),var(--tint)) "
    "no-repeat}\n"
    ".range{justify-content:start;gap:.5em}.range>bdi:last-child{flex:initial}.range "
    "small{flex:none;width:2.2em}\n"
    ".bins{display:flex;gap:1px;height:52px;border-bottom:1px solid var(--faint)}\n"
    ".bins span{flex:1;display:flex;align-items:end}.bins i{flex:1;background:var(--bar)}.bins "
    "span:hover{background:var(--tint)}\n"
    "</style>\n";

static const char headings[] =
    "<table><thead><tr><th style=width:22%>Path<th style=width:10%>Present<th style=width:13%>Types"
    "<th style=width:29%>Commonest values<th>Range and histogram<tbody>\n";

typedef struct Page {
    Buffer *out;
    Buffer scratch;
    Zone zone;
} Page;

/* Empties `text`, which terminal_add_escaped has been through if it is data. */
static void add_text(Buffer *out, Buffer *text) {
    for (const char *at = buffer_string(text); *at; at++)
        strchr("<>&\"'", *at) ? buffer_printf(out, "&#%d;", *at) : buffer_add_char(out, *at);
    text->length = 0;
}

static void add_data(Page *page, const char *data) {
    terminal_add_escaped(&page->scratch, text_of(data));
    add_text(page->out, &page->scratch);
}

static void add_plain_value(Page *page, Value value, Kind kind) {
    profile_add_value(&page->scratch, value, kind, VALUE_WIDTH_MAX);
    add_text(page->out, &page->scratch);
}

static void add_value(Page *page, Value value, Kind kind) {
    buffer_add(page->out, "<bdi title=\"");
    add_plain_value(page, value, kind);
    buffer_add(page->out, "\">");
    add_plain_value(page, value, kind);
    buffer_add(page->out, "</bdi>");
}

static double percent(uint64_t part, uint64_t whole) {
    return 100 * (double)part / (double)whole;
}

static void add_presence(Buffer *out, const PathEntry *entry) {
    if (entry_is_member(entry))
        buffer_printf(out, "<div class=share><i style=width:%.1f%%></i></div>",
                      percent(entry->count, entry->parent_count));
    profile_add_presence(out, entry);
    buffer_add(out, "<br><small>");
    number_add_grouped(out, entry->count);
    buffer_add(out, "</small>");
}

static void add_colour(Buffer *out, const PathEntry *entry, size_t index) {
    size_t nulls_before = 0;
    for (size_t i = 0; i < index; i++)
        nulls_before += entry->kinds[i] == KIND_NULL;
    if (entry->kinds[index] == KIND_NULL)
        buffer_add(out, " class=null");
    else
        buffer_printf(out, " class=c%zu", (index - nulls_before) % COLOUR_COUNT);
}

static void add_types(Buffer *out, const PathEntry *entry) {
    buffer_add(out, "<div class=share>");
    for (size_t i = 0; i < entry->kind_count; i++) {
        buffer_add(out, "<i");
        add_colour(out, entry, i);
        buffer_printf(out, " style=width:%.1f%%></i>",
                      percent(entry_count_of(entry, entry->kinds[i]), entry->count));
    }
    buffer_add(out, "</div>");
    for (size_t i = 0; i < entry->kind_count; i++) {
        buffer_add(out, "<div class=pair><span><b");
        add_colour(out, entry, i);
        buffer_printf(out, "></b>%s</span><small>", kind_name(entry->kinds[i]));
        profile_add_share(out, entry_count_of(entry, entry->kinds[i]), entry->count);
        buffer_add(out, "</small></div>");
    }
}

static void add_commonest(Page *page, const Commonest *list, uint64_t distinct, uint64_t total,
                          const char *label) {
    Buffer *out = page->out;
    if (!distinct)
        return;
    buffer_add(out, "<div><small>");
    number_add_grouped(out, distinct);
    buffer_printf(out, " %s</small></div>", label);
    for (const Common *common = list->at; common < list->at + list->count; common++) {
        buffer_printf(out, "<div class=\"pair common\" style=\"background-size:%.1f%% 100%%\">",
                      percent(common->count, total));
        add_value(page, common->value, common->kind);
        buffer_add(out, "<span>");
        number_add_grouped(out, common->count);
        buffer_add(out, "</span></div>");
    }
}

static void add_measure(Page *page, const PathEntry *entry, double number) {
    bool is_whole = number == floor(number) && fabs(number) < 0x1p63;
    if (entry->range_kind == KIND_DATETIME && is_whole)
        add_plain_value(page, value_datetime((int64_t)number, page->zone), KIND_DATETIME);
    else
        buffer_printf(page->out, is_whole ? "%.0f" : "%.6g", number);
}

static void add_histogram(Page *page, const PathEntry *entry) {
    Buffer *out = page->out;
    const Histogram *histogram = &entry->histogram;
    size_t used = histogram_bins_used(histogram);
    if (used < 2)
        return;
    uint64_t tallest = 0;
    for (size_t bin = 0; bin < used; bin++)
        tallest = size_max(tallest, histogram->bins[bin]);
    buffer_add(out, "<div class=bins>");
    for (size_t bin = 0; bin < used; bin++) {
        buffer_add(out, "<span title=\"from ");
        add_measure(page, entry, fmax(histogram_bin_start(histogram, bin), histogram->low));
        buffer_printf(out, ": %" PRIu64 "\">", histogram->bins[bin]);
        if (histogram->bins[bin])
            buffer_printf(out, "<i style=height:%.0f%%></i>",
                          fmax(2, percent(histogram->bins[bin], tallest)));
        buffer_add(out, "</span>");
    }
    buffer_add(out, "</div>");
    if (!type_is_text(entry->min.type))
        return;
    buffer_printf(out, "<small>%.0f to %.0f bytes long</small>", histogram->low, histogram->high);
}

static void add_range(Page *page, const PathEntry *entry) {
    if (entry->range_kind == KIND_NULL)
        return;
    add_histogram(page, entry);
    for (int is_max = 0; is_max < 2; is_max++) {
        buffer_printf(page->out, "<div class=\"pair range\"><small>%s</small>%s",
                      is_max ? "max" : "min", entry->range_kind == KIND_ARRAY ? "length" : "");
        add_value(page, is_max ? entry->max : entry->min, entry->range_kind);
        buffer_add(page->out, "</div>");
    }
}

static void add_entry(Page *page, const PathEntry *entry) {
    buffer_add(page->out, "<tr><th scope=row>");
    add_data(page, entry->name);
    buffer_add(page->out, "<td>");
    add_presence(page->out, entry);
    buffer_add(page->out, "<td>");
    add_types(page->out, entry);
    buffer_add(page->out, "<td>");
    add_commonest(page, &entry->commonest_keys, entry->distinct_keys, entry->count,
                  "distinct keys");
    add_commonest(page, &entry->commonest, entry->distinct, entry->count, "distinct");
    buffer_add(page->out, "<td>");
    add_range(page, entry);
    buffer_add(page->out, "\n");
}

void profile_add_page(Buffer *out, const Profile *profile, const char *title, const char *summary,
                      Zone zone) {
    Page page = {out, .zone = zone};
    buffer_printf(out, "%s<title>", head);
    add_data(&page, title);
    buffer_add(out, "</title>\n<h1>");
    add_data(&page, title);
    buffer_printf(
        out,
        "</h1>\n<p>%s. A path is present in a share of the objects that could hold it.</p>\n%s",
        summary, headings);
    for (size_t i = 0; i < profile->entry_count; i++)
        add_entry(&page, profile->entries[i]);
    buffer_add(out, "</table>\n</html>\n");
    buffer_free(&page.scratch);
}
