// SPDX-License-Identifier: GPL-2.0-or-later
// The page of `zibs diff`: the totals, a differential flame graph and the table of changes.
import {box, choices, chosen, element, notes, swatch} from './dom.js';
import {FLAME_SETTINGS, FlameGraph} from './flame.js';
import {addToSection, factList, layOut, setSubtitle} from './layout.js';
import {watch} from './state.js';
import {drawTable, TableTabs} from './table.js';
import {FrameTree} from './tree.js';
import {amount} from './words.js';

const DIFF_SECTIONS = {
	summary: 'Summary',
	flame: 'Flame graph',
	changes: 'Changes'
};
// What is new has no width before, and what is gone has none after.
const SIDES = ['both', 'before', 'after'];

/**
 * @param {ComparedTree} flame
 * @param {number} frame
 */
function changeColour({ before, after, verdicts }, frame)
{
	const change =
		Math.abs(after[frame] - before[frame]) / Math.max(before[frame], after[frame]);

	if (!verdicts[frame])
		return 'unclear';
	return `${verdicts[frame] > 0 ? 'more' : 'less'}-${
		change < 0.1 ? 1 :
		change < 0.4 ? 2 :
			       3}`;
}

/**
 * @param {ComparedFigure} figure
 * @param {number} frame
 */
function changeFigures({ flame, unit }, frame)
{
	/** @param {number[]} side */
	const words = side => element(
		'b', {},
		amount(side[frame], unit === 'ns' ? [' ns', ' us', ' ms', ' s'] : undefined));
	const interval = flame.intervals[frame];

	return [
		element('span', {}, words(flame.before), ' before, ', words(flame.after), ' after'),
		element('span', {}, element('b', {}, flame.changes[frame] ?? ''),
			interval ? ` (${interval})` : ''),
		element('span', {}, flame.verdicts[frame] ? 'a sure change' : 'no sure change')
	];
}

/**
 * @param {ComparedFigure} figure
 * @param {FrameTree} tree
 * @return {import('./flame.js').FlameSource}
 */
function changeSource(figure, tree)
{
	const { before, after, pruned } = figure.flame;
	const side = chosen('width', SIDES);

	return {
		tree,
		widths: [before.map((value, frame) => value + after[frame]), before, after][side],
		of: `${figure.name} ${side ? SIDES[side] : 'of both sides'}`,
		complete: !pruned,
		colour: frame => changeColour(figure.flame, frame),
		figures: frame => changeFigures(figure, frame)
	};
}

/** @param {DiffPage} page */
export function showDiff(page)
{
	const names = page.figures.map(figure => figure.name);
	const trees = page.figures.map(figure => new FrameTree(figure.flame));
	const controls = box('controls'), footing = box('');
	const graph = new FlameGraph(), tabs = new TableTabs('changes');
	const key = box('legend', swatch('more-3', 'surely more'), swatch('less-3', 'surely less'),
			swatch('unclear', 'no sure change'),
			element('span', {},
				'A frame includes what it called. Deeper colour, larger change.'));

	layOut(page, names.length ? DIFF_SECTIONS : { summary: DIFF_SECTIONS.summary }, [controls]);
	addToSection('summary', factList(page.facts), ...notes(page, 'note'), box('totals'));
	watch(['totals-sort'], () => document.querySelector('.totals')?.replaceChildren(
				       drawTable(page.totals, 'totals')));
	if (!names.length)
		return;
	addToSection('flame', graph.element, key, footing);
	addToSection('changes', ...tabs.elements);
	watch(['figure', 'width', ...FLAME_SETTINGS], () => {
		const index = chosen('figure', names);
		const figure = page.figures[index];

		controls.replaceChildren(
			names.length > 1 ?
				box('control', 'Figure', choices('figure', names, index)) :
				'',
			box('control', 'Width', choices('width', SIDES, chosen('width', SIDES))));
		setSubtitle('flame', `in ${figure.name}`);
		footing.replaceChildren(...notes(figure.flame));
		graph.show(changeSource(figure, trees[index]));
	});
	watch(['figure', ...tabs.settings], () => {
		const { name, table } = page.figures[chosen('figure', names)];

		setSubtitle('changes', `in ${name}`);
		tabs.show([table], each => drawTable(each, 'changes'));
	});
}
