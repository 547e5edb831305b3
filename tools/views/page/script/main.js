// SPDX-License-Identifier: GPL-2.0-or-later
// The build joins all modules into one script, in any order. So at their top level they only
// declare things, and no two may declare the same name.
import {Cube} from './cube.js';
import {showDiff} from './diff.js';
import {Report} from './report.js';
import {scrollToSection} from './state.js';

document.addEventListener('DOMContentLoaded', async () => {
	/** @type {ReportPage|DiffPage} */
	const page = JSON.parse(document.getElementById('data')?.textContent ?? '');

	if (page.kind === 'diff')
		showDiff(page);
	else
		new Report(page, await Promise.all(page.cubes.map(Cube.unpack))).start();
	scrollToSection();
});
