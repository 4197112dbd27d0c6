-- The counts of a check's tests, and each test's name and outcome. Both are null if the check reported no tests.
alter table check_runs add column tests json, add column test_cases json;
