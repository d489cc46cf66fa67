"""From the files that plants export to batches. `importer.import_files` runs the whole pipeline:

    files -> sheets of cells   finding, cells, delimited, workbooks
          -> tables            tables, headings
          -> a layout each     layout, roles, shapes (add a shape there)
          -> records           records, numbers, stamps, date_order, zones, flags
          -> batches           kinds, cutting, grouping, phases, batch_list, assembly, assays

Every guess on the way is a field of `profile.Profile`, where the user can overrule it.
"""
