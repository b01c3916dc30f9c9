# yaml-language-server: $schema=../schemas/recipe.schema.json
varve: 1
title: Biomes from data, restated as rules
description: >-
  The method of Sidoumou et al. (2022), doi:10.5220/0010842400003122. Fifteen layers of land and climate on the N96
  grid are cut into like regions, the regions are clustered, and a small tree restates the clusters as rules, which
  are compared with the biomes of Olson et al. (2001) and applied to a future climate. The layers are not the paper's,
  but stand-ins that have a public address: tree cover (DeFries et al. 2000), population (CIESIN 2018), and cropland,
  pasture and eleven bioclimatic variables from ISIMIP (Frieler et al. 2017). In the future only the climate changes.
seed: 1

params:
  cell_size: [1.875, 1.25]
  k: 11
  leaves: 14
  # The paper's mean and extreme temperatures (1, 5, 6) and its annual, driest-month and seasonal rain (12, 14, 15).
  # The other five stand in for its dry days, radiation and wind.
  climate: [bio1, bio2, bio4, bio5, bio6, bio12, bio14, bio15, bio17, bio18, bio19]
  github: https://raw.githubusercontent.com
  isimip: ${github}/RS-eco/rISIMIP/83eb78e869ac8fcb504e192208d0b211c2970bb2/data
  wwf: ${github}/samsrabin/landsymm-lpjg/247141f3ec642651619ab109231cb39cbf6b6d15/projects/misc_Rabin2020/input_data
  paper: Sidoumou et al. (2022)

stages:
  # The layers.
  trees_file:
    uses: ingest_grid
    url: ${github}/pjbartlein/GeogDataAnalysis/83a545bc7cd45f6d236f02908fe8f4b82880d0f3/data/raster/treecov.nc
    sha256: 1305e1aad535a770546bc5d5f67ff8250a1741b472ac2db85d1798b1882e3429
    credit: DeFries et al. (2000), Global Change Biology 6, 247-254; resampled by P. J. Bartlein
    name: tree_cover
    missing: 0 # water
  trees_fine:
    uses: derive
    data: trees_file
    layers: {tree_cover: "max(tree_cover, 0)"} # -1 is under 10%, and -2 bare ground
  trees: {uses: regrid, data: trees_fine, cell_size: $cell_size, min_cover: 0.5}

  people_file:
    uses: ingest_grid
    url: ${github}/mcallaghan/NLP-climate-science-tutorial-CCAI/06450ef4f960fefeeb0c9f421c392228e847a6f8/data/gpw_v4_population_count_rev11_2020_1_deg.asc
    sha256: 2e0d5f220dbfe82de83978afbb5c1bf3b2da75cd2dd402683591fa3a92268721
    credit: CIESIN, Columbia University (2018), Gridded Population of the World v4, Revision 11
    name: people
  people_fine: {uses: derive, data: people_file, layers: {people_km2: people / area}, keep: people_km2}
  people: {uses: regrid, data: people_fine, like: trees, min_cover: 0.5}

  farming_file:
    uses: ingest
    url: ${isimip}/landuse-totals_2005soc.rda
    sha256: 8baa7d5b485a6b8293baebf0e5ada35461461f0658ba6b1ddc6a0fde129ffe1f
    credit: ISIMIP2b; Frieler et al. (2017), Geoscientific Model Development 10, 4321-4345
    lon: x
    lat: y
    taxa: [X2006.3, X2006.4]
    units: other
  farming_table: {uses: rasterize, data: farming_file, layers: [X2006.3, X2006.4]}
  # The file does not label these columns. Their totals, 15 and 33 million km2, are those of cropland and pasture.
  farming_fine:
    uses: derive
    data: farming_table
    layers: {crop: '"X2006.3"', pasture: '"X2006.4"'}
    keep: [crop, pasture]
  farming: {uses: regrid, data: farming_fine, like: trees, min_cover: 0.5}

  climate_file:
    uses: ingest
    url: ${isimip}/bioclim_gswp3-w5e5_obsclim_1995_landonly.rda
    sha256: 20558e9a926e9112481bff7935e8a5c6532fb91cf8dfd84484beb9f841a07ce6
    credit: ISIMIP; Cucchi et al. (2020), Earth System Science Data 12, 2097-2120; Lange et al. (2022), doi:10.48364/ISIMIP.982724
    lon: x
    lat: y
    taxa: $climate
    units: other
  climate_fine: {uses: rasterize, data: climate_file, layers: $climate}
  climate: {uses: regrid, data: climate_fine, like: trees, min_cover: 0.5}
  land: {uses: stack, grids: [trees, farming, people, climate], complete: true}
  layer_maps: {uses: map, data: land, layers: [tree_cover, crop, bio1, bio12], title: Four of the layers}

  # Regions, clusters and rules.
  segments: {uses: segment, data: land, scale: 0.5, min_size: 3}
  regions: {uses: zonal, data: land, zones: segments}
  clusters: {uses: cluster, data: regions, scale_by: land, k: $k, max_k: 20, starts: 30, order_by: bio1}
  cluster_map: {uses: paint, data: clusters, column: cluster, zones: segments}
  rules: {uses: explain, data: clusters, leaves: $leaves, min_leaf: 3}
  biomes: {uses: predict, model: rules, data: land}

  # Against Olson's map.
  olson_file:
    uses: ingest_grid
    url: ${wwf}/wwf_terr_ecos_UnpackClip.halfDeg.tif
    sha256: 74691a184e0fc0b1ce8afe214519fcb300a7409fcfb6d013268fa3ff65a456ad
    credit: Olson et al. (2001), BioScience 51, 933-938
    name: olson
    missing: [98, 99] # lakes; rock and ice
    labels:
      olson:
        1: tropical moist forest
        2: tropical dry forest
        3: tropical conifers
        4: temperate broadleaf forest
        5: temperate conifers
        6: boreal forest
        7: tropical grassland
        8: temperate grassland
        9: flooded grassland
        10: montane grassland
        11: tundra
        12: Mediterranean
        13: desert
        14: mangrove
  olson: {uses: regrid, data: olson_file, like: land, mask: land}
  against_olson: {uses: overlap, from: biomes, to: olson, by: cells}

  # The same rules under UKESM1-0-LL and SSP5-8.5, 2066-2095.
  future_file:
    uses: ingest
    url: ${isimip}/bioclim_ukesm1-0-ll_ssp585_2080_landonly.rda
    sha256: 444e4b78261a956b8ef6146d0ff61b4cd0a85e2c915adb76841c4a78a8ebd19b
    credit: ISIMIP3b; Lange (2019), Geoscientific Model Development 12, 3055-3070
    lon: x
    lat: y
    taxa: $climate
    units: other
  future_fine: {uses: rasterize, data: future_file, layers: $climate}
  future_climate: {uses: regrid, data: future_fine, like: trees, min_cover: 0.5}
  future_land: {uses: stack, grids: [trees, farming, people, future_climate], complete: true}
  future_biomes: {uses: predict, model: rules, data: future_land}
  moves: {uses: overlap, from: biomes, to: future_biomes}
  audit: {uses: audit, model: rules, data: future_land}

  report:
    uses: report
    sections:
      - {stage: layer_maps, title: The layers}
      - {stage: segments, title: Regions of like cells}
      - {stage: clusters, title: "How many clusters?", show: [indices, best_k, centres]}
      - {stage: cluster_map, title: The clusters}
      - {stage: rules, title: The clusters as rules, show: [tree, sizes, importance, summary, rules]}
      - {stage: biomes, title: The biomes under those rules}
      - {stage: against_olson, title: Against Olson's biomes}
      - {stage: future_biomes, title: The same rules in 2066-2095}
      - {stage: moves, title: What moves where}
    labels:
      tree_cover: Tree cover (%)
      people_km2: People per km²
      crop: Cropland (share of the cell)
      bio1: Mean annual temperature (°C)
      bio2: Mean daily range (°C)
      bio4: Temperature seasonality
      bio5: Warmest month's maximum (°C)
      bio6: Coldest month's minimum (°C)
      bio12: Annual precipitation (mm)
      bio14: Precipitation, driest month (mm)
      bio15: Precipitation seasonality
      bio17: Precipitation, driest quarter (mm)
      bio18: Precipitation, warmest quarter (mm)
      bio19: Precipitation, coldest quarter (mm)
      biomes: Biome under the rules
      future_biomes: Biome in 2066-2095
      olson: Olson's biome

# The layers differ from the paper's, so none of its figures is met to its rounding. Each `ours` is the mean over
# seeds 1 to 20, and each tolerance three standard deviations, or else a few regions.
expect:
  - {stage: rules, table: summary, row: {tree: large}, column: fitted, value: 0.95, ours: 0.958, tolerance: 0.004,
     source: $paper, differs: "It follows from the least size of a leaf, 3 regions, which is our choice. Held out it is 0.85."}
  - {stage: rules, table: summary, row: {tree: rules}, column: fitted, value: 0.85, ours: 0.879, tolerance: 0.009,
     source: $paper, differs: "A search improves the 14 rules; pruning alone gives 0.865. Held out it is 0.83."}
  - {stage: against_olson, table: matches, row: {to: desert}, column: percent, value: 92, ours: 77.9, tolerance: 7.6,
     source: $paper, differs: "With these layers the desert's rule also takes in dry land that is not desert."}
  - {stage: against_olson, table: matches, row: {to: tropical moist forest}, column: percent, value: 87, ours: 91.1,
     tolerance: 1, source: $paper, differs: "Two clusters share these forests, and this is the smaller and wetter."}
  - {stage: clusters, table: best_k, row: {index: silhouette}, column: k, value: 11, ours: 3, tolerance: 0,
     source: $paper, differs: "None of the three indices prefers 11 on these layers. It is used because the paper does."}
