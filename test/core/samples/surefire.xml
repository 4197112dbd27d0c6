<?xml version="1.0" encoding="UTF-8" ?>
<testsuite tests="3" failures="1" name="SumTest" time="0.03" errors="0" skipped="1">
  <properties>
  </properties>
  <testcase classname="SumTest" name="breaks" time="0.03">
    <failure message="no" type="java.lang.AssertionError">java.lang.AssertionError: no
</failure>
  </testcase>
  <testcase classname="SumTest" name="adds" time="0"/>
  <testcase classname="SumTest" name="waits" time="0">
    <skipped/>
  </testcase>
</testsuite>
