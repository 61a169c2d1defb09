// SPDX-License-Identifier: MIT
/* Every raw sample as text, a line at a time: there may be many millions. */
#include <inttypes.h>
#include <stdlib.h>

#include "lib/result/columns.h"
#include "lib/result/names.h"
#include "report.h"

struct scaled_column {
	struct rawpmu_column raw;
	double scale;
};

/* The samples of one series. */
struct source {
	const struct rawpmu_part *part;
	size_t pass;
	int role;
	const struct rawpmu_series *series;
	json_t *names; /* of its fields */
	struct scaled_column columns[RAWPMU_MAX_COLUMNS];
};

struct listing {
	FILE *out;
	json_t *titles; /* for CSV: an object whose keys are all fields' names */
	size_t series;
};

typedef bool source_fn(struct listing *listing, const struct source *source);

static void print_value(const struct scaled_column *column, size_t index,
			FILE *out)
{
	const uint64_t raw = rawpmu_column_at(&column->raw, index);

	if (column->scale == 1)
		fprintf(out, "%" PRIu64, raw);
	else
		fprintf(out, "%.12g", (double)raw * column->scale);
}

/* A slot is shown in its unit, and an estimate says that it is one. */
static bool describe_column(struct source *source, unsigned int field)
{
	const struct rawpmu_column_type type =
		rawpmu_column_type_of(source->part, source->pass, field);
	const char *name =
		json_string_value(json_array_get(source->names, field));

	source->columns[field] = (struct scaled_column){
		rawpmu_series_column(source->series, field),
		field < RAWPMU_FIELD_COUNTS ? 1 : type.scale
	};
	return type.kind != RAWPMU_COLUMN_ESTIMATE ||
	       !json_array_set_new(source->names, field,
				   json_sprintf("%s (est.)", name));
}

static bool visit(struct listing *listing, struct source *source, source_fn *fn)
{
	bool done;

	source->series =
		&source->part->passes[source->pass].series[source->role];
	if (!source->series->count)
		return true;
	source->names = rawpmu_column_names(source->part, source->pass);
	done = source->names;
	for (size_t i = 0; done && i < json_array_size(source->names); i++)
		done = describe_column(source, i);
	done = done && fn(listing, source);
	json_decref(source->names);
	listing->series++;
	return done;
}

static bool visit_all(const struct rawpmu_result *result,
		      struct listing *listing, source_fn *fn)
{
	struct source s = {};

	for (s.part = result->parts;
	     s.part < result->parts + result->part_count; s.part++)
		for (s.pass = 0; s.pass < s.part->plan.pass_count; s.pass++)
			for (s.role = 0; s.role < RAWPMU_ROLES; s.role++)
				if (!visit(listing, &s, fn))
					return false;
	return true;
}

static bool print_json(struct listing *listing, const struct source *source)
{
	json_t *head = json_pack("{so, si, si, ss, sO}", "label",
				 rawpmu_json_text(source->part->label), "cpu",
				 source->part->cpu.cpu, "pass",
				 (int)source->pass, "role",
				 rawpmu_role_names[source->role], "columns",
				 source->names);
	const size_t fields = json_array_size(source->names);
	FILE *out = listing->out;

	if (!head)
		return false;
	fputs(listing->series ? ",\n{" : "\n{", out);
	json_dumpf(head, out, JSON_EMBED);
	json_decref(head);
	fputs(", \"rows\": [", out);
	for (size_t i = 0; i < source->series->count && !ferror(out); i++) {
		fputs(i ? ",\n" : "\n", out);
		for (size_t n = 0; n < fields; n++) {
			fputc(n ? ',' : '[', out);
			print_value(&source->columns[n], i, out);
		}
		fputc(']', out);
	}
	fputs("]}", out);
	return true;
}

bool rawpmu_report_samples_json(const struct rawpmu_result *result, FILE *out)
{
	struct listing listing = { .out = out };

	fprintf(out, "{\"format\": %d, \"series\": [", RAWPMU_JSON_FORMAT);
	if (!visit_all(result, &listing, print_json))
		return false;
	fputs("]}\n", out);
	return true;
}

/* Each title's value is its place in a row. */
static bool collect_titles(struct listing *listing, const struct source *source)
{
	json_t *name;
	size_t i;

	json_array_foreach(source->names, i, name) {
		json_int_t place =
			(json_int_t)json_object_size(listing->titles);

		if (!json_object_get(listing->titles,
				     json_string_value(name)) &&
		    json_object_set_new(listing->titles,
					json_string_value(name),
					json_integer(place)))
			return false;
	}
	return true;
}

static bool print_csv(struct listing *listing, const struct source *source)
{
	const size_t places = json_object_size(listing->titles);
	const struct rawpmu_column flags =
		rawpmu_series_column(source->series, RAWPMU_FIELD_FLAGS);
	struct scaled_column *row = calloc(places, sizeof(*row));
	FILE *out = listing->out;
	json_t *name;
	size_t i;

	if (!row)
		return false;
	json_array_foreach(source->names, i, name) {
		json_t *place = json_object_get(listing->titles,
						json_string_value(name));

		row[json_integer_value(place)] = source->columns[i];
	}
	for (i = 0; i < source->series->count && !ferror(out); i++) {
		rawpmu_csv_text(source->part->label, ',', out);
		fprintf(out, "%u,%zu,%s,%d", source->part->cpu.cpu,
			source->pass, rawpmu_role_names[source->role],
			!!(rawpmu_column_at(&flags, i) & RAWPMU_SAMPLE_VOID));
		for (size_t n = 0; n < places; n++) {
			fputc(',', out);
			if (row[n].raw.data)
				print_value(&row[n], i, out);
		}
		fputc('\n', out);
	}
	free(row);
	return true;
}

bool rawpmu_report_samples_csv(const struct rawpmu_result *result, FILE *out)
{
	struct listing listing = { .out = out, .titles = json_object() };
	bool done = listing.titles &&
		    visit_all(result, &listing, collect_titles);
	size_t left = json_object_size(listing.titles);
	const char *title;
	json_t *place;

	if (done) {
		fputs("label,cpu,pass,role,void,", out);
		json_object_foreach(listing.titles, title, place) {
			rawpmu_csv_text(title, --left ? ',' : '\n', out);
		}
		done = visit_all(result, &listing, print_csv);
	}
	json_decref(listing.titles);
	return done;
}
