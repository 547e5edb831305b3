// SPDX-License-Identifier: GPL-2.0-or-later
// What the command puts into the page as JSON. Any string in it may be hostile.

interface Page
{
	title: string;
	generator: string;
	facts: Fact[];
}

interface ReportPage extends Page
{
	kind: 'report';
	// The column of the weight to start with.
	weight: string|null;
	// The condition that selected the page's samples.
	where: string|null;
	// The start of a command that reads the same recordings.
	command: string;
	findings: Findings;
	events: SampledEvent[];
	memory: Memory;
	bandwidth: Bandwidth;
	grid: Grid;
	// Of a recording with waits.
	states?: States;
	// Other parts refer to these by their indexes.
	cubes: PackedCube[];
}

interface DiffPage extends Page, Part
{
	kind: 'diff';
	totals: Table;
	figures: ComparedFigure[];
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

// What the page can be narrowed to. A cell is one thread in one slice of time.
interface Grid extends Part
{
	// Of the slices, in nanoseconds from the start; none if the samples have no times.
	edges: number[];
	// Whether --time chose the first and last edge.
	clipped: boolean;
	// Heaviest first. The last may stand for all others, and then has no tid.
	threads: Thread[];
}

interface Thread
{
	tid: number|null;
	name: string;
}

interface States
{
	// It has one row. The sums are the time running, runnable, blocked and not known.
	cube: number;
	// Of those, in nanoseconds.
	unit: number;
}

// Some sums for each row in each cell. Row 0 has all that belongs to no other row.
interface PackedCube
{
	rows: number;
	projections: PackedProjection[];
}

// The cube, added up over the slices or the threads unless it keeps them apart.
interface PackedProjection
{
	slices: boolean;
	threads: boolean;
	// How many of the rows it has room for. Each other one is added to its parent, or to row 0.
	rows: number;
	entries: number;
	// By sum: what to multiply its numbers by. If that is 0, they are left out.
	factors: number[];
	// Base64 of deflated LEB128 numbers. First, how far each entry is from the one before, in
	// the order of slice, thread and row. Then each sum for all entries.
	data: string;
}

interface Findings extends Part
{
	items: Finding[];
}

interface Finding
{
	statement: string;
	evidence: string;
	change?: string;
	command: string;
	// The best first.
	places: Place[];
	// Its rows in the first table of memory.
	sites: number[];
}

interface Place
{
	// The indexes of an event, and of one of its listings.
	event: number;
	listing: number;
	// It may be empty, or not be listed.
	line: string;
}

interface SampledEvent extends Part
{
	name: string;
	title: string;
	weights: Weight[];
	figures: Figure[];
	flame: Flame;
	tables: Table[];
	sources: Sources;
	timeline: Timeline;
}

// What shares can be of. "By weight" follows an event's list of these.
interface Weight
{
	name: string;
	// Its column in tables.
	column: string;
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
	// Its rows are the cube's, from 1 on. A table without one cannot be narrowed.
	cube?: number;
	// Whether its rows are given, as a struct's members are. They stay without samples too, and
	// other samples get no row.
	partial?: boolean;
}

interface Column
{
	name: string;
	title: string;
	kind: 'key'|'name'|'figure'|'heat'|'dim';
	legend?: string|null;
	formula?: Formula;
}

// As in query/metric.h. Each number is the index of a sum in the table's cube.
interface Formula
{
	kind: 'count'|'share'|'error'|'rate'|'mean'|'choice'|'total';
	// For a total, which comes from the flame graph, the index of a weight.
	of: number;
	per: number;
	// The samples that it rests on.
	count: number;
	// Of a choice: the one with the greatest sum, from `of` on, or if all are 0, from `per` on.
	choices?: string[];
}

// Frames are numbered from the root on, callers before their callees.
interface CallTree extends Part
{
	routines: Routine[];
	// By frame.
	callers: number[];
	frames: number[];
	// Whether some frames were left out.
	pruned: boolean;
}

interface Flame extends CallTree
{
	// A row for each frame. The sums are its own samples, and those by weight.
	cube: number;
}

interface Routine
{
	name: string;
	// Shown in place of a long name.
	label?: string;
	dso?: string;
	kind: 'group'|'user'|'inlined'|'kernel';
	listing?: number;
	// In the table of functions.
	row?: number;
}

interface Sources extends Part
{
	// Each is titled by its function.
	listings: Table[];
}

interface Timeline extends Part
{
	// The functions that are the cube's rows, from 1 on.
	functions: string[];
	// Its sums are by weight. If there is a latency, the next has the periods that it is of.
	cube: number;
	// By weight.
	charts: ChartScale[];
	// The index of the weight that is a latency.
	latency?: number;
	// By slice: why sampling paused in it.
	gaps: (string|null)[];
}

interface ChartScale
{
	title: string;
	unit: string;
	// From a sum to the unit.
	factor: number;
	perSecond: boolean;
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
	histogram?: Histogram;
}

interface Histogram
{
	title: string;
	// The first latency of each bucket.
	buckets: number[];
	levels: string[];
	// From row 1 on, the buckets of one level after another. The sums are loads and periods.
	cube: number;
}

// In the grid's slices.
interface Bandwidth extends Part
{
	chart?: Stack;
	peak?: number|null;
}

interface ComparedFigure
{
	name: string;
	unit: string;
	table: Table;
	flame: ComparedTree;
}

interface ComparedTree extends CallTree
{
	// By frame, with its callees: the mean of the runs.
	before: number[];
	after: number[];
	// By frame: the change in percent and its interval, spelled as in the table.
	changes: (string|null)[];
	intervals: (string|null)[];
	// By frame: 1 if it surely grew, -1 if it surely shrank, else 0.
	verdicts: number[];
}

// TypeScript 4 does not know it yet.
declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array>
{
	constructor(format: 'deflate');
}
