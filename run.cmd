@echo off
rem Lets ./run work in PowerShell and run in cmd.
where /q py
if errorlevel 1 (python "%~dp0run" %*) else (py -3 "%~dp0run" %*)
