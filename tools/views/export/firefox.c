// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The Firefox Profiler's processed profile, as src/types/profile.ts of its source describes it. The
 * profiler upgrades every earlier version of the format. Times are milliseconds from the start.
 */
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "counters/bandwidth/replay.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "views/export/firefox_tables.h"
#include "views/export/threads.h"

#define PROCESSED_VERSION 63 /* the first in which a counter says how it is shown */
#define GECKO_VERSION 32
#define PHASE_INTERVAL 1
#define UNMEASURED "Memory traffic was not measured"

/* Here a single quote stands for a double one. They follow enum firefox_category. */
static const char categories[] = "[{'name':'Other','color':'grey','subcategories':['Other']},"
				 "{'name':'User','color':'yellow','subcategories':['Other']},"
				 "{'name':'Kernel','color':'orange','subcategories':['Other']},"
				 "{'name':'Wait','color':'blue','subcategories':['Other']},"
				 "{'name':'Region','color':'green','subcategories':['Other']}]";

static const char marker_schemas[] =
	"[{'name':'Wait','display':['marker-chart','marker-table','timeline-overview'],"
	"'chartLabel':'{marker.data.wait}','tableLabel':'{marker.data.wait}','fields':["
	"{'key':'wait','label':'Waited for','format':'string'},"
	"{'key':'waker','label':'Woken by','format':'string'}]},"
	"{'name':'Span','display':['marker-chart','marker-table','timeline-overview'],'fields':[]}]";

static const char traffic_track[] =
	"'name':'Memory traffic','category':'Bandwidth',"
	"'description':'Bytes read from and written to DRAM by the whole machine',"
	"'display':{'graphType':'line-rate','unit':'bytes','color':'blue','sortWeight':10,"
	"'markerSchemaLocation':null,'label':'Memory traffic','tooltipRows':["
	"{'type':'value','source':'rate','format':{'unit':'bytes-per-second'},'label':'Rate'},"
	"{'type':'value','source':'selection-total','format':{'unit':'bytes'},"
	"'label':'In the selection','requiresPreviewSelection':true}]}";

struct firefox {
	const struct export_job *job;
	const struct input *input;
	struct thread_histories histories;
	struct firefox_texts texts;
	struct firefox_table traffic;
	uint32_t *stacks; /* by step */
	struct weighting weighting;
	GString *json;
};

static void put_fixed(GString *json, const char *name, const char *text)
{
	size_t start = json->len;

	g_string_append_printf(json, "%s%s", name, text);
	g_strdelimit(json->str + start, "'", '"');
}

static double in_ms(const struct firefox *firefox, uint64_t time_ns)
{
	return (double)(int64_t)(time_ns - firefox->input->summary->run.start_ns) / NSEC_PER_MSEC;
}

static bool weighs_time(const struct firefox *firefox)
{
	return !strcmp(firefox->weighting.unit, "nanoseconds");
}

static struct thread_history *thread_at(const struct firefox *firefox, size_t index)
{
	return &g_array_index(firefox->histories.threads, struct thread_history, index);
}

/* A counter has no way to say that it does not know, so a marker does. */
static int take_traffic(const struct bandwidth_result *result, void *arg)
{
	struct firefox *firefox = arg;
	double bytes = bandwidth_total(result)->figures[BANDWIDTH_TOTAL_BYTES].value;
	uint64_t start_ns = result->end_ns - (uint64_t)round(result->seconds * NSEC_PER_SEC);

	if (result->whole_run)
		return 0;
	if (!firefox->traffic.length)
		firefox_add_row(&firefox->traffic, (double[]){ in_ms(firefox, start_ns), 0 });
	firefox_add_row(&firefox->traffic, (double[]){ in_ms(firefox, result->end_ns),
						       isnan(bytes) ? 0 : round(bytes) });
	if (isnan(bytes))
		g_array_append_vals(
			thread_at(firefox, 0)->intervals,
			&(struct thread_interval){ start_ns, result->end_ns, .name = UNMEASURED },
			1);
	return 0;
}

static int read_traffic(struct firefox *firefox, struct zibs_error *err)
{
	struct bandwidth bandwidth = { .interval_ns = 1, .show = take_traffic, .arg = firefox };
	int status = bandwidth_replay(&bandwidth, firefox->input, err);

	bandwidth_release(&bandwidth);
	return status > 0 ? zibs_fail_memory(err) : status;
}

/* The profiler draws each sample this long. */
static double interval_ms(const struct firefox *firefox)
{
	const struct thread_history *busiest = thread_at(firefox, 0);
	const struct thread_sample *samples = (const void *)busiest->samples->data;
	size_t count = busiest->samples->len;
	double ns = weighs_time(firefox) ? busiest->weight :
					   (double)(samples[count - 1].time_ns - samples->time_ns);

	return fmax(ns / (double)count / NSEC_PER_MSEC, 0.001);
}

static void put_captions(const struct firefox *firefox)
{
	g_autoptr(GPtrArray) captions = export_captions(firefox->job);
	const struct weighting *weighting = &firefox->weighting;

	g_ptr_array_add(captions, g_strdup_printf("A sample's weight is in %s.",
						  weighs_time(firefox) ? "milliseconds" :
						  weighting->relative  ? "samples" :
									 weighting->name));
	put_fixed(firefox->json, ",'extra':", "[{'label':'zibs','entries':[");
	for (size_t i = 0; i < captions->len; i++) {
		put_fixed(firefox->json, i ? "," : "",
			  "{'label':'Note','format':'string','value':");
		firefox_put_text(firefox->json, captions->pdata[i]);
		g_string_append_c(firefox->json, '}');
	}
	g_string_append(firefox->json, "]}]");
}

static void put_meta(const struct firefox *firefox)
{
	const struct input *input = firefox->input;
	const struct zibs_run_totals *run = &input->summary->run;
	uint64_t wall_offset_ns = input->recording->wall_offset_ns;
	GString *json = firefox->json;

	g_string_append_printf(
		json,
		"\"meta\":{\"version\":%d,\"preprocessedProfileVersion\":%d,\"interval\":%f,"
		"\"startTime\":%f,\"profilingStartTime\":%f,\"profilingEndTime\":%f",
		GECKO_VERSION, PROCESSED_VERSION, interval_ms(firefox),
		wall_offset_ns ? (double)(run->start_ns + wall_offset_ns) / NSEC_PER_MSEC : 0,
		in_ms(firefox, MAX(run->start_ns, input->span.first_ns)),
		in_ms(firefox, MIN(run->end_ns, input->span.last_ns)) + interval_ms(firefox));
	put_fixed(json, "",
		  ",'processType':0,'stackwalk':1,'importedFrom':'zibs','symbolicated':true,"
		  "'symbolicationNotSupported':true,'usesOnlyOneStackType':true,"
		  "'sourceCodeIsNotOnSearchfox':true,"
		  "'sampleUnits':{'time':'ms','eventDelay':'ms','threadCPUDelta':'ns'}");
	put_fixed(json, ",'categories':", categories);
	put_fixed(json, ",'markerSchema':", marker_schemas);
	firefox_put_text(g_string_append(json, ",\"product\":"),
			 *input->recording->target ? input->recording->target : "zibs");
	firefox_put_text(g_string_append(json, ",\"CPUName\":"),
			 zibs_cpu_brand(&input->recording->cpu));
	put_captions(firefox);
	g_string_append_c(json, '}');
}

static void put_samples(struct firefox *firefox, const struct thread_history *thread)
{
	bool is_cpu_time = weighs_time(firefox) &&
			   firefox->job->profile->events->event->kind != ZIBS_EVENT_WALL;
	struct firefox_table table =
		FIREFOX_TABLE("stack", "time", "weight", is_cpu_time ? "threadCPUDelta" : NULL);

	for (size_t i = 0; i < thread->samples->len; i++) {
		const struct thread_sample *sample =
			&g_array_index(thread->samples, struct thread_sample, i);
		double weight = (double)weighting_take_amount(&firefox->weighting, sample->weight);

		firefox_add_row(&table,
				(double[]){ firefox->stacks[sample->step],
					    in_ms(firefox, sample->time_ns),
					    weighs_time(firefox) ? weight / NSEC_PER_MSEC : weight,
					    weight });
	}
	g_string_append_printf(firefox->json, ",\"samples\":{\"weightType\":\"%s\",",
			       weighs_time(firefox) ? "tracing-ms" : "samples");
	firefox_put_table(firefox->json, &table);
	g_string_append_c(firefox->json, '}');
}

static void put_payload(const struct firefox *firefox, const struct thread_interval *interval)
{
	GString *json = firefox->json;

	if (!interval->is_wait) {
		put_fixed(json, "", "{'type':'Span'}");
		return;
	}
	g_string_append_printf(json, "{\"type\":\"Wait\",\"cause\":{\"stack\":%u}",
			       firefox->stacks[interval->step]);
	if (interval->kind)
		firefox_put_text(g_string_append(json, ",\"wait\":"), interval->kind);
	if (interval->waker)
		firefox_put_text(g_string_append(json, ",\"waker\":"), interval->waker);
	g_string_append_c(json, '}');
}

static void put_markers(struct firefox *firefox, const struct thread_history *thread)
{
	struct firefox_table table =
		FIREFOX_TABLE("name", "startTime", "endTime", "phase", "category");

	g_string_append(firefox->json, ",\"markers\":{\"data\":[");
	for (size_t i = 0; i < thread->intervals->len; i++) {
		const struct thread_interval *interval =
			&g_array_index(thread->intervals, struct thread_interval, i);

		g_string_append(firefox->json, i ? "," : "");
		put_payload(firefox, interval);
		firefox_add_row(
			&table,
			(double[]){ (double)firefox_text_index(&firefox->texts, interval->name),
				    in_ms(firefox, interval->start_ns),
				    in_ms(firefox, interval->end_ns), PHASE_INTERVAL,
				    interval->is_wait ? CATEGORY_WAIT : CATEGORY_REGION });
	}
	firefox_put_table(g_string_append(firefox->json, "],"), &table);
	g_string_append_c(firefox->json, '}');
}

static void put_thread(struct firefox *firefox, const struct thread_history *thread)
{
	const char *name = thread->name ?: FIELD_NO_TEXT;
	bool is_main = thread->pid == thread->tid;
	GString *json = firefox->json;

	g_string_append_printf(json, "{\"pid\":\"%u\",\"tid\":%u,\"isMainThread\":%s", thread->pid,
			       thread->tid, is_main ? "true" : "false");
	firefox_put_text(g_string_append(json, ",\"name\":"), name);
	if (is_main)
		firefox_put_text(g_string_append(json, ",\"processName\":"), name);
	put_fixed(json, "",
		  ",'processType':'default','processStartupTime':0,'processShutdownTime':null,"
		  "'registerTime':0,'unregisterTime':null,'pausedRanges':[],"
		  "'showMarkersInTimeline':true");
	put_samples(firefox, thread);
	put_markers(firefox, thread);
	g_string_append_c(json, '}');
}

/* A track must belong to a process, so this one goes to the busiest thread's. */
static void put_traffic(struct firefox *firefox)
{
	if (!firefox->traffic.length)
		return;
	put_fixed(firefox->json, ",'counters':[{", traffic_track);
	g_string_append_printf(firefox->json, ",\"pid\":\"%u\",\"mainThreadIndex\":0,\"samples\":{",
			       thread_at(firefox, 0)->pid);
	firefox_put_table(firefox->json, &firefox->traffic);
	g_string_append(firefox->json, "}}]");
}

static void number_marker_names(struct firefox *firefox)
{
	for (size_t i = 0; i < firefox->histories.threads->len; i++) {
		const GArray *intervals = thread_at(firefox, i)->intervals;

		for (size_t at = 0; at < intervals->len; at++)
			firefox_text_index(
				&firefox->texts,
				g_array_index(intervals, struct thread_interval, at).name);
	}
}

static void flush(GString *json, gzFile file)
{
	gzfwrite(json->str, 1, json->len, file);
	g_string_truncate(json, 0);
}

static void put_profile(struct firefox *firefox, gzFile file)
{
	const GArray *threads = firefox->histories.threads;
	GString *json = firefox->json;

	number_marker_names(firefox);
	g_string_append_c(json, '{');
	put_meta(firefox);
	firefox->stacks = firefox_put_shared(g_string_append_c(json, ','),
					     &firefox->histories.traces, &firefox->texts);
	for (size_t i = 0; i < threads->len; i++) {
		flush(json, file);
		g_string_append(json, i ? "," : ",\"threads\":[");
		put_thread(firefox, thread_at(firefox, i));
	}
	g_string_append_c(json, ']');
	put_traffic(firefox);
	flush(g_string_append(json, "}\n"), file);
}

static int write_profile(struct firefox *firefox, int fd, struct zibs_error *err)
{
	gzFile file = gzdopen(dup(fd), "wb1");

	if (!file)
		return zibs_fail_memory(err);
	put_profile(firefox, file);
	if (gzclose(file) != Z_OK)
		return zibs_fail(err, -EIO, "check the space left where it goes",
				 "cannot write the profile: %s", strerror(errno));
	return 0;
}

static int write_firefox(const struct export_job *job, FILE *to, struct zibs_error *err)
{
	g_autoptr(GString) json = g_string_new(NULL);
	struct firefox firefox = { job, job->selection->inputs,
				   .traffic = FIREFOX_TABLE("time", "count"),
				   .weighting = job->weighting, .json = json };
	int status;

	if (!firefox.input->summary->run.end_ns)
		return zibs_fail(err, -ENODATA, "export as pprof or folded, which need none",
				 "the samples have no times");
	firefox_texts_init(&firefox.texts);
	status = thread_histories_build(&firefox.histories, job, err);
	if (!status && !(firefox.histories.threads->len && thread_at(&firefox, 0)->samples->len))
		status = zibs_fail(err, -ENODATA, "leave out --weight, or select more samples",
				   "no selected sample has that weight");
	status = status ?: read_traffic(&firefox, err);
	status = status ?: write_profile(&firefox, fileno(to), err);
	g_free(firefox.stacks);
	thread_histories_release(&firefox.histories);
	firefox_texts_release(&firefox.texts);
	return status;
}

DEFINE_EXPORT_FORMAT(.name = "firefox", .default_output = "profile.json.gz",
		     .help = "for the Firefox Profiler, with waits and bandwidth",
		     .flags = EXPORT_BINARY | EXPORT_ONE_EVENT | EXPORT_WEIGHED,
		     .write = write_firefox);
