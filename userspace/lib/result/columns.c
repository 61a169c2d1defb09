// SPDX-License-Identifier: MIT
#include "columns.h"

#include <stdlib.h>

#include "lib/base/json_value.h"
#include "names.h"

void rawpmu_pass_add_slot(struct rawpmu_pass_result *pass, const char *name,
			  struct rawpmu_column_type type)
{
	snprintf(pass->slot_names[pass->slot_count], sizeof(*pass->slot_names),
		 "%s", name);
	pass->slot_types[pass->slot_count++] = type;
	for (int role = 0; role < RAWPMU_ROLES; role++)
		pass->series[role].sample_size =
			sizeof(struct rawpmu_sample) +
			pass->slot_count * sizeof(__u64);
}

bool rawpmu_part_make_passes(struct rawpmu_part *part)
{
	const struct rawpmu_column_type count = { RAWPMU_COLUMN_COUNT, "events",
						  1 };

	part->passes = calloc(part->plan.pass_count + 1, sizeof(*part->passes));
	for (size_t i = 0; part->passes && i < part->plan.pass_count; i++)
		for (uint32_t n = 0; n < part->plan.passes[i].set.count; n++)
			rawpmu_pass_add_slot(&part->passes[i], "", count);
	return part->passes;
}

struct rawpmu_column_type rawpmu_ticks_type(const struct rawpmu_info *cpu)
{
	if (!cpu->tsc_khz)
		return (struct rawpmu_column_type){ RAWPMU_COLUMN_TIME, "ticks",
						    1 };
	return (struct rawpmu_column_type){ RAWPMU_COLUMN_TIME, "ns",
					    1e6 / cpu->tsc_khz };
}

struct rawpmu_column_type rawpmu_column_type_of(const struct rawpmu_part *part,
						size_t pass, unsigned int field)
{
	if (field >= RAWPMU_FIELD_COUNTS)
		return part->passes[pass]
			.slot_types[field - RAWPMU_FIELD_COUNTS];
	if (field == RAWPMU_FIELD_TSC || field == RAWPMU_FIELD_TICKS)
		return rawpmu_ticks_type(&part->cpu);
	return (struct rawpmu_column_type){ RAWPMU_COLUMN_TAG, "", 1 };
}

static json_t *slot_name(const struct rawpmu_part *part, size_t pass, int slot)
{
	const char *own_name = part->passes[pass].slot_names[slot];
	const struct rawpmu_plan *plan = &part->plan;

	for (size_t i = 0; i < plan->event_count; i++) {
		const struct rawpmu_planned_event *event = &plan->events[i];
		const bool is_user = (int)event->slot == slot;
		json_t *name, *with_ring;

		if (event->pass != pass ||
		    (!is_user && event->kernel_slot != slot))
			continue;
		name = rawpmu_json_text(event->name);
		if (!name || event->kernel_slot == RAWPMU_NO_SLOT)
			return name;
		with_ring = json_sprintf("%s:%c", json_string_value(name),
					 is_user ? 'u' : 'k');
		json_decref(name);
		return with_ring;
	}
	for (int common_event = 0; common_event < RAWPMU_COMMON_EVENTS;
	     common_event++)
		if (plan->passes[pass].common_events[common_event] == slot)
			return json_string(rawpmu_common_names[common_event]);
	return *own_name ? rawpmu_json_text(own_name) :
			   json_sprintf("slot%d", slot);
}

static bool is_listed(json_t *list, json_t *item)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (json_equal(json_array_get(list, i), item))
			return true;
	return false;
}

json_t *rawpmu_column_names(const struct rawpmu_part *part, size_t pass)
{
	json_t *names = json_array();

	for (int field = 0; field < RAWPMU_FIELD_COUNTS; field++)
		names = rawpmu_json_append(
			names, json_string(rawpmu_field_names[field]));
	for (int slot = 0; slot < (int)part->passes[pass].slot_count; slot++) {
		json_t *name = slot_name(part, pass, slot);

		/* Users' labels can be anything, "ticks" or each other too. */
		while (is_listed(names, name)) {
			json_t *taken = name;

			name = json_sprintf("%s#%d", json_string_value(taken),
					    slot);
			json_decref(taken);
		}
		names = rawpmu_json_append(names, name);
	}
	return names;
}
