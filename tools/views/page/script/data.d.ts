// SPDX-License-Identifier: GPL-2.0-or-later
// What the command puts into the page as JSON. Any string in it may be hostile.

interface Page
{
	title: string;
	generator: string;
	// The one to start with.
	weight: number;
	facts: Fact[];
	findings: Findings;
	events: SampledEvent[];
	memory: Memory;
	bandwidth: Bandwidth;
}

interface Fact
{
	label: string;
	text: string;
	alarming: boolean;
}

// A part that the recording cannot answer has only its notes, which say why.
interface Part
{
	notes: string[];
}

interface Findings extends Part
{
	items: Finding[];
}

interface Finding
{
	statement: string;
	evidence: string;
	command: string;
}

interface SampledEvent extends Part
{
	name: string;
	title: string;
	// What shares are of: time and ops, then latency, as far as it has them. "By weight" follows these.
	weights: string[];
	// By weight, the name of the column that has its shares.
	shares: string[];
	figures: Figure[];
	flame: Flame;
	tables: Table[];
	sources: Sources;
	timeline: Timeline;
}

interface Figure
{
	label: string;
	text: string;
	legend: string|null;
}

interface Table extends Part
{
	title: string;
	caption?: string;
	columns: Column[];
	// The column that the options ranked it by, if that is no weight.
	ranked?: string|null;
	// Spelled as in the text report.
	rows: string[][];
	// How many of the last rows are sums of others.
	sums: number;
	// By row: an index into the event's listings, or null.
	listings: (number|null)[];
	// By row: what is shown in place of a long symbol, or null.
	labels?: (string|null)[];
}

interface Column
{
	name: string;
	title: string;
	kind: 'figure'|'heat'|'dim'|'text';
	legend?: string|null;
}

interface Flame extends Part
{
	routines: Routine[];
	// Callers first: depth, routine, samples, then by weight the total and self in percent.
	frames: number[][];
	pruned: boolean;
}

interface Routine
{
	name: string;
	// Shown in place of a long name.
	label: string|null;
	dso: string|null;
	kind: 'group'|'user'|'inlined'|'kernel';
	listing: number|null;
}

interface Sources extends Part
{
	// Each is titled by its function.
	listings: Table[];
}

interface Timeline extends Part
{
	// The left edge, and the length of a slice, in seconds.
	start: number;
	step: number;
	// By weight.
	charts: Stack[];
	// Mean cycles by slice; empty without latency.
	latency: (number|null)[];
	// By slice: why sampling paused in it.
	gaps: (string|null)[];
}

// Values by slice or bucket, piled up.
interface Stack
{
	title: string;
	unit: string;
	series: Series[];
}

interface Series
{
	name: string;
	values: (number|null)[];
}

interface Memory extends Part
{
	tables: Table[];
	histogram?: Stack;
	// The first latency of each bucket.
	buckets: number[];
}

// In the timeline's slices.
interface Bandwidth extends Part
{
	chart?: Stack;
	peak?: number|null;
}
