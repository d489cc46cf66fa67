"""From the files that plants export to batches. `importer.import_files` runs the whole pipeline:

    files -> sheets of cells   finding, cells, delimited, workbooks
          -> tables            tables, sections, headings
          -> a layout each     guessing, survey, roles, words, shapes (add a shape there)
          -> records           records, numbers, flags, clocks, stamps, date_order, zones
          -> tracks            tracks, kinds, given_kinds, labelling (`loading` runs all of the above)
          -> batches           cutting, runs, listed, grouping, phases, assembly, naming, names
          -> with assays       joining, crosswise, assays

Every guess on the way is a field of `profile.Profile`, where the user can overrule it. `preview`,
`listing` and `following` put the same steps to work for the import window, `convert` and live files.
"""
