# make survey   time kernels on this machine's GPU, into SURVEY. With BACK_END=cuda, under CUDA.
# make refit    fit the cost model to SURVEY, and rewrite the table in COSTS. BACK_END applies too.
# make survey-formulas, make refit-formulas   the same for kernels with formulas

BACK_END ?= vulkan
UNDER_CUDA = $(filter cuda,$(BACK_END))
SURVEY ?= crates/survey/h100$(UNDER_CUDA:%=-%).jsonl
PROBLEMS ?= crates/survey/problems.txt
COSTS ?= crates/compiler/src/target/h100$(UNDER_CUDA:%=_%).rs
FORMULA_SURVEY = $(basename $(SURVEY))-formulas.jsonl
RUN_SURVEY = $(CARGO) run --locked --release --package kestrelfft-survey --

.PHONY: survey refit survey-formulas refit-formulas

# A survey that fails leaves the last one as it was.
survey: packages-run
	mkdir -p $(TARGET) && $(RUN_SURVEY) time $(PROBLEMS) $(UNDER_CUDA:%=--%) >$(TARGET)/survey.jsonl
	mv $(TARGET)/survey.jsonl $(SURVEY)

refit: packages-build
	$(RUN_SURVEY) fit $(SURVEY) --write $(COSTS)

survey-formulas:
	$(MAKE) survey PROBLEMS=crates/survey/formula-problems.txt SURVEY=$(FORMULA_SURVEY)

refit-formulas: packages-build
	$(RUN_SURVEY) fit $(FORMULA_SURVEY) --only formula --write $(COSTS)
