; MedSeg-Setup.exe. It installs for one user, with no administrator's rights. desktop/build.py defines the
; VERSION, the BUILD folder, the OUTPUT file, and REMOVALS, which names every file that the build holds.
; A 64-bit Wine runs only a 64-bit installer, which Debian's NSIS can make and the Windows one cannot.
!if /FileExists "${NSISDIR}/Stubs/zlib-amd64-unicode"
  Target amd64-unicode
!else
  Unicode true
!endif
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor zlib

!include MUI2.nsh
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\MedSeg"
!define WINDOWED "$INSTDIR\medsegw.exe"

Name "MedSeg"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\MedSeg"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" "InstallLocation"
BrandingText "MedSeg ${VERSION}. For research use; not a certified medical device."

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "${WINDOWED}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro AssociationsChanged
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Section
  ; An earlier version's libraries must not mix with this one's.
  IfFileExists "${WINDOWED}" 0 +2
    ExecWait '"$INSTDIR\Uninstall.exe" /S _?=$INSTDIR'
  SetOutPath "$INSTDIR"
  File /r "${BUILD}\*"
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  CreateShortcut "$SMPROGRAMS\MedSeg.lnk" "${WINDOWED}"

  WriteRegStr HKCU "Software\Classes\.medseg" "" "MedSeg.Workspace"
  WriteRegStr HKCU "Software\Classes\MedSeg.Workspace" "" "MedSeg workspace"
  WriteRegStr HKCU "Software\Classes\MedSeg.Workspace\DefaultIcon" "" "${WINDOWED},0"
  WriteRegStr HKCU "Software\Classes\MedSeg.Workspace\shell\open\command" "" '"${WINDOWED}" "%1"'
  !insertmacro AssociationsChanged

  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayName" "MedSeg"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayIcon" "${WINDOWED}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\Uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" "QuietUninstallString" '"$INSTDIR\Uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoModify" 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoRepair" 1
SectionEnd

; Only what was installed goes. Preferences, autosaves and anything that the user put here stay.
Section Uninstall
  !include "${REMOVALS}"
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\MedSeg.lnk"
  DeleteRegKey HKCU "Software\Classes\.medseg"
  DeleteRegKey HKCU "Software\Classes\MedSeg.Workspace"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  !insertmacro AssociationsChanged
SectionEnd
