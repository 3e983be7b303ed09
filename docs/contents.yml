root: README
subtrees:
  - caption: Tutorials
    entries:
      - file: notebooks/1_closure_and_det_G
      - file: notebooks/2_threshold_and_growth
      - file: notebooks/3_when_to_stop
      - file: notebooks/4_simulated_sgd
      - file: notebooks/5_your_own_problem
      - file: notebooks/6_ensembles_and_width
      - file: notebooks/7_fitting_runs
      - file: notebooks/8_your_training_run
      - file: notebooks/9_your_own_process
      - file: notebooks/10_laws_of_sgd
  - caption: How-to
    entries:
      - file: docs/ledger
      - file: docs/derivation
      - file: docs/engine
      - file: docs/engine-kinds
      - file: docs/solvers
      - file: docs/gradient-flow
      - file: docs/linear-dynamics
      - file: docs/planning
      - file: docs/simulator
      - file: docs/measured-spectra
      - file: docs/fitting
      - file: docs/figures
  - caption: Methods and findings
    entries:
      - file: docs/model
      - file: docs/corrections
      - file: docs/beyond-the-paper
      - file: docs/sgd-laws
      - file: docs/data-orders
      - file: docs/fixed-order
      - file: docs/fits-to-public-data
  - caption: Reference
    entries:
      - file: docs/glossary
      - file: docs/conventions
      - file: docs/equations
      - file: docs/interface
      - file: docs/api
      - file: docs/benchmarks
